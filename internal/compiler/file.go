package compiler

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/source"
)

// file is a Go file in the making.
type file struct {
	strings.Builder
	pkg     *types.Package
	imports map[string]string // names, by path
	build   string            // a build constraint, with the blank lines around it
	hidden  map[string]bool   // names that a stub's type parameters take
}

func newFile(pkg *types.Package) *file {
	return &file{pkg: pkg, imports: map[string]string{}, hidden: map[string]bool{}}
}

func (f *file) line(format string, args ...any) { fmt.Fprintf(f, format+"\n", args...) }

// name imports a package under a name that nothing else has.
func (f *file) name(importPath string) string { return f.nameAs(importPath, path.Base(importPath)) }

func (f *file) nameAs(importPath, name string) string {
	if f.imports[importPath] == "" {
		for f.shadowed(name) || f.hidden[name] || slices.Contains(slices.Collect(maps.Values(f.imports)), name) {
			name += "_"
		}
		f.imports[importPath] = name
	}
	return f.imports[importPath]
}

func (f *file) shadowed(name string) bool { return f.pkg.Scope().Lookup(name) != nil }

func (f *file) typeText(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == f.pkg {
			return ""
		}
		return f.nameAs(p.Path(), p.Name())
	})
}

func (f *file) bytes() ([]byte, error) {
	var groups [2]string // the standard library, and the rest
	for _, importPath := range slices.Sorted(maps.Keys(f.imports)) {
		name, group := f.imports[importPath], 0
		if name == path.Base(importPath) {
			name = ""
		}
		if strings.Contains(importPath, ".") {
			group = 1
		}
		groups[group] += fmt.Sprintf("%s %q\n", name, importPath)
	}
	return format.Source(fmt.Appendf(nil, "%s%s\npackage %s\n\nimport (\n%s\n%s)\n\n%s", source.Header, f.build, f.pkg.Name(), groups[0], groups[1], f))
}
