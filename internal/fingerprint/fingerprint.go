// Package fingerprint identifies the text of Go declarations, so that generated
// code can tell whether what it came from has been edited.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// Print identifies a declaration's text and its gearsc directives. Other
// documentation, the place in the file and the kind of line end do not count.
type Print struct {
	Hash uint64
	Line int // where the declaration starts
}

// File returns the print of each top-level declaration, by Name, and of each
// import, by ImportName.
func File(name, text string) (map[string]Print, error) {
	text = strings.ReplaceAll(text, "\r", "")
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	prints := map[string]Print{}
	for _, decl := range file.Decls {
		start, end := fset.PositionFor(decl.Pos(), false), fset.PositionFor(decl.End(), false)
		sum := sha256.Sum256([]byte(directives(decl) + text[start.Offset:end.Offset]))
		prints[Name(decl)] = Print{binary.BigEndian.Uint64(sum[:]), start.Line}
	}
	for _, spec := range file.Imports {
		prints[ImportName(spec)] = Print{Hash: 1}
	}
	return prints, nil
}

func directives(decl ast.Decl) (text string) {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
		for _, c := range fn.Doc.List {
			if strings.HasPrefix(c.Text, "//gears:") {
				text += c.Text + "\n"
			}
		}
	}
	return text
}

// Name is the first name that a declaration gives, with the receiver's type for a method.
func Name(decl ast.Decl) string {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv.NumFields() > 0 {
		return "(" + types.ExprString(fn.Recv.List[0].Type) + ")." + fn.Name.Name
	}
	for _, name := range Declared(decl) {
		if name.Name != "_" {
			return name.Name
		}
	}
	return "_"
}

// ImportName spells an import out, so that any change gives another name.
func ImportName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return "import " + spec.Name.Name + " " + spec.Path.Value
	}
	return "import " + spec.Path.Value
}

// Declared lists the names that a declaration gives.
func Declared(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return []*ast.Ident{decl.Name}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}
