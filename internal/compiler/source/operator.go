//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package source

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
)

// Operator is the function that //gears:reduce names.
type Operator struct {
	Func     *types.Func
	TypeArgs *types.TypeList // in terms of the kernel's own type parameters
}

// Result is the type that a kernel with an Operator returns.
func (k *Kernel) Result() types.Type { return k.Func.Signature().Results().At(0).Type() }

// operator finds a function by checking a call of it on two results, which also
// infers its type arguments.
func (p *Program) operator(k *Kernel, words []string, directive *ast.Comment) (*Operator, *Error) {
	fn := k.Node.(*ast.FuncDecl)
	if fn.Type.Results.NumFields() != 1 {
		return nil, p.Errorf(fn.Name.Pos(), "a kernel that reduces returns one value, which is what its index contributes; use a struct for several")
	}
	result := fn.Type.Results.List[0].Type
	wrong := func(why any) *Error {
		return p.Errorf(directive.Pos(), "//gears:reduce names a func(%s, %[1]s) %[1]s, such as gears.Sum, gears.Min or gears.Max: %v", types.ExprString(result), why)
	}
	if len(words) != 1 {
		return nil, wrong("give one name")
	}
	callee, err := parser.ParseExpr(words[0])
	name, ok := callee.(*ast.Ident)
	if selector, qualified := callee.(*ast.SelectorExpr); qualified {
		name, ok = selector.Sel, true
	}
	if err != nil || !ok {
		return nil, wrong("this is no name")
	}
	operand := &ast.StarExpr{X: &ast.CallExpr{Fun: ast.NewIdent("new"), Args: []ast.Expr{result}}}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Types: map[ast.Expr]types.TypeAndValue{}}
	call := &ast.CallExpr{Fun: callee, Args: []ast.Expr{operand, operand}}
	if err := types.CheckExpr(p.Fset, k.Pkg.Types, result.Pos(), call, info); err != nil {
		return nil, wrong(err.(types.Error).Msg) //nolint:errorlint // it is not wrapped
	}
	op, ok := info.Uses[name].(*types.Func)
	if !ok || op.Signature().Recv() != nil {
		return nil, wrong(words[0] + " is not a function declared at the top of a package")
	}
	one := types.NewParam(0, nil, "", k.Result())
	if got := info.TypeOf(callee); !types.Identical(got, types.NewSignatureType(nil, nil, nil, types.NewTuple(one, one), types.NewTuple(one), false)) {
		return nil, wrong(fmt.Sprint(words[0], " is a ", got))
	}
	return &Operator{op, info.Instances[name].TypeArgs}, nil
}
