//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Initializer returns the expression that gives a package-level variable its
// value, or an error if anything could change the variable afterwards.
func (p *Program) Initializer(v *types.Var, use token.Pos) (ast.Expr, *Error) {
	const advice = "pass it as a parameter, or make it a constant or an unexported table that is only read"
	d := p.decls[v]
	if d == nil || v.Exported() {
		return nil, p.Errorf(use, "other packages can change the global variable %s; %s", v.Name(), advice)
	}
	for c := range inspector.New(d.Pkg.Syntax).Root().Preorder((*ast.Ident)(nil)) {
		if name := c.Node().(*ast.Ident); d.Pkg.TypesInfo.Uses[name] == v && mayChange(c, d.Pkg.TypesInfo) {
			return nil, p.Errorf(use, "the global variable %s may change at %s; %s", v.Name(), p.Fset.Position(name.Pos()), advice)
		}
	}
	for _, spec := range d.Node.(*ast.GenDecl).Specs {
		spec := spec.(*ast.ValueSpec)
		i := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Pos() == v.Pos() })
		if i >= 0 && len(spec.Values) == len(spec.Names) {
			return spec.Values[i], nil
		}
	}
	return nil, p.Errorf(use, "the global variable %s has no value of its own; %s", v.Name(), advice)
}

// mayChange reports whether the expression at c is assigned or has its address taken.
func mayChange(c inspector.Cursor, info *types.Info) bool {
	switch kind, _ := c.ParentEdge(); kind {
	case edge.ParenExpr_X, edge.IndexExpr_X:
		return mayChange(c.Parent(), info)
	case edge.SelectorExpr_X:
		if method, ok := info.Uses[c.Parent().Node().(*ast.SelectorExpr).Sel].(*types.Func); ok {
			_, byPointer := types.Unalias(method.Signature().Recv().Type()).(*types.Pointer)
			return byPointer
		}
		return mayChange(c.Parent(), info)
	case edge.UnaryExpr_X:
		return c.Parent().Node().(*ast.UnaryExpr).Op == token.AND
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.SliceExpr_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}
