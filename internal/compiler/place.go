package compiler

import (
	"go/token"
	"path/filepath"

	"github.com/gogears/gogears/internal/compiler/source"
	"github.com/gogears/gogears/internal/fingerprint"
	"github.com/gogears/gogears/ptx"
)

// locator returns what places a position in the declarations that an instance of k has
// reached. It names a file of another package by its import path, which is the same on
// every machine.
func locator(program *source.Program, k *source.Kernel, reached map[*source.Decl]bool) func(token.Position) ptx.SourceNote {
	return func(pos token.Position) ptx.SourceNote {
		file := filepath.Base(pos.Filename)
		for d := range reached {
			start, end := program.Fset.Position(d.Node.Pos()), program.Fset.Position(d.Node.End())
			switch {
			case start.Filename != pos.Filename || pos.Offset < start.Offset || pos.Offset >= end.Offset:
			case d.Pkg.Types == k.Func.Pkg():
				return ptx.SourceNote{File: file, Decl: fingerprint.Name(d.Node), Line: pos.Line - start.Line}
			default:
				return ptx.SourceNote{File: d.Pkg.PkgPath + "/" + file, Line: pos.Line}
			}
		}
		return ptx.SourceNote{File: file, Line: pos.Line}
	}
}
