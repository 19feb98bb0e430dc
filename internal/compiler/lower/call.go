//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// function is a function value.
type function struct {
	named     *types.Func // nil for a literal
	signature *types.Signature
	decl      *source.Decl
	body      *ast.BlockStmt
	typeArgs  map[*types.TypeParam]types.Type
	captured  map[types.Object]*object
	receiver  []value // of a method value
	trailing  []value // the last arguments, if they are given already
}

func (l *lowerer) function(fn *types.Func, typeArgs []types.Type) *function {
	fn = fn.Origin()
	f := &function{named: fn, signature: fn.Signature(), decl: l.program.Decl(fn), typeArgs: map[*types.TypeParam]types.Type{}}
	params := f.signature.TypeParams()
	if f.signature.Recv() != nil {
		params = f.signature.RecvTypeParams()
	}
	for i := range params.Len() {
		f.typeArgs[params.At(i)] = typeArgs[i]
	}
	if f.decl != nil {
		f.body = f.decl.Node.(*ast.FuncDecl).Body
	}
	return f
}

// namedFunction returns the package-level function that e names, if any.
func (l *lowerer) namedFunction(e ast.Expr) *function {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return l.namedFunction(e.X)
	case *ast.IndexListExpr:
		return l.namedFunction(e.X)
	case *ast.SelectorExpr:
		return l.namedFunction(e.Sel)
	case *ast.Ident:
		if fn, ok := l.call.info.Uses[e].(*types.Func); ok && fn.Signature().Recv() == nil {
			return l.function(fn, l.concreteList(l.call.info.Instances[e].TypeArgs))
		}
	}
	return nil
}

func (l *lowerer) closure(e *ast.FuncLit) *function {
	c := l.call
	return &function{signature: c.info.TypeOf(e).(*types.Signature), decl: c.decl, body: e.Body, typeArgs: c.typeArgs, captured: maps.Clone(c.vars)}
}

// method binds a method to its receiver.
func (l *lowerer) method(e *ast.SelectorExpr, s *types.Selection) *function {
	if s.Kind() == types.MethodExpr {
		l.refuse("kernels have no method expressions; write a function literal that calls the method")
	}
	p := l.place(e.X)
	l.pos = e.Sel.Pos()
	obj, path, _ := types.LookupFieldOrMethod(p.t, true, s.Obj().Pkg(), e.Sel.Name)
	p = l.indirect(l.fields(p, path[:len(path)-1]))
	f := l.function(obj.(*types.Func), l.concreteList(types.Unalias(p.t).(*types.Named).TypeArgs()))
	if _, byPointer := types.Unalias(f.signature.Recv().Type()).(*types.Pointer); byPointer {
		f.receiver = []value{p.pointer()}
	} else {
		f.receiver = []value{l.load(p)}
	}
	return f
}

func (l *lowerer) callExpr(e *ast.CallExpr) (results []value) {
	l.pos = e.Pos()
	switch tv := l.call.info.Types[e.Fun]; {
	case tv.IsType():
		return []value{l.conversion(e)}
	case tv.IsBuiltin():
		return l.builtin(e)
	}
	var callee leaf
	var args []value
	l.settled(func() { callee, args = l.callee(e), l.values(e.Args) })
	l.pos = e.Lparen
	l.settled(func() { results = l.invoke(callee.fn, args) })
	return results
}

func (l *lowerer) callee(e *ast.CallExpr) leaf {
	callee := l.value(e.Fun)[0]
	switch l.pos = e.Pos(); {
	case callee.fn == nil:
		l.refuse("which function this calls is not known while compiling; branch around the calls")
	case prints(callee.fn.named):
		l.refuse("%s is not available in kernels; to see a value, store it in an array, or call the kernel function directly in a debugger", callee.fn.named.FullName())
	case callee.fn.signature.Variadic():
		l.refuse("a call with ... allocates; use fixed parameters, or pass an array")
	}
	return callee
}

// prints reports whether fn, which may be nil, is from a package that people debug with.
func prints(fn *types.Func) bool {
	return fn != nil && fn.Pkg() != nil && slices.Contains([]string{"fmt", "log", "log/slog"}, fn.Pkg().Path())
}

func (l *lowerer) invoke(f *function, args []value) []value {
	args = slices.Concat(f.receiver, args, f.trailing)
	if f.named != nil {
		if results, ok := l.intrinsic(f, args); ok {
			return results
		}
	}
	if f.body == nil {
		l.refuse("%s is not available in kernels; use math, math/bits, gmath, or Go functions of your own", f.named.FullName())
	}
	return l.inline(f, args, l.pos)
}

func (l *lowerer) inline(f *function, args []value, at token.Pos) []value {
	// A function may be entered again from elsewhere, through a function value that it was given.
	for c := l.call; c != nil; c = c.caller {
		if c.at == at && c.body == f.body && sameTypes(c.typeArgs, f.typeArgs) || c.depth > maxDepth {
			l.refuse("kernels have no recursion; write a loop, with an array as its stack if it needs one")
		}
	}
	l.reach(f.decl)
	c := &call{
		caller: l.call, decl: f.decl, info: f.decl.Pkg.TypesInfo, body: f.body, at: at, depth: l.call.depth + 1,
		path: l.call.path*1099511628211 + uint64(at), typeArgs: f.typeArgs, vars: map[types.Object]*object{},
	}
	maps.Copy(c.vars, f.captured)
	l.call = c
	if receiver := f.signature.Recv(); receiver != nil {
		l.define(receiver, args[0])
		args = args[1:]
	}
	for i, arg := range args {
		l.define(f.signature.Params().At(i), arg)
	}
	for result := range f.signature.Results().Variables() {
		c.results = append(c.results, l.define(result, nil))
	}
	l.region(func(r *region) {
		c.exit = r
		l.statements(f.body.List)
	})
	results := make([]value, len(c.results))
	for i, o := range c.results {
		results[i] = l.load(l.whole(o))
	}
	l.call, l.pos = c.caller, at
	return results
}

// maxDepth stops recursion through ever new instances of a generic function.
const maxDepth = 200

func sameTypes(a, b map[*types.TypeParam]types.Type) bool {
	return maps.EqualFunc(a, b, types.Identical)
}

func (l *lowerer) builtin(e *ast.CallExpr) []value {
	name, ok := ast.Unparen(e.Fun).(*ast.Ident)
	if !ok {
		name = ast.Unparen(e.Fun).(*ast.SelectorExpr).Sel
	}
	var result value
	switch name.Name {
	case "len":
		result = scalars(l.length(e.Args[0], lenLeaf))
	case "cap":
		result = scalars(l.length(e.Args[0], capLeaf))
	case "Sizeof":
		result = scalars(l.Const(ir.U64, sizes.Sizeof(l.typeOf(e.Args[0]))))
	case "real":
		result = l.value(e.Args[0])[:1]
	case "imag":
		result = l.value(e.Args[0])[1:]
	case "complex":
		parts := l.values(e.Args)
		result = value{parts[0][0], parts[1][0]}
	case "min", "max":
		result = l.extreme(e, map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name.Name])
	case "panic":
		l.panicCall(e)
	case "make", "new", "append":
		l.refuse("%s allocates; declare an array of constant length, or pass a data gear as scratch space", name.Name)
	case "copy", "clear":
		l.refuse("kernels have no %s; write a loop, or assign a whole array", name.Name)
	default:
		l.refuse("%s is not available in kernels; call the kernel function directly to debug it", name.Name)
	}
	return []value{result}
}

func (l *lowerer) extreme(e *ast.CallExpr, op ir.Op) value {
	t := l.typeOf(e)
	result := l.valueAs(e.Args[0], t)[0].v
	for _, arg := range e.Args[1:] {
		result = l.Binary(op, result, l.valueAs(arg, t)[0].v)
	}
	return scalars(result)
}

func (l *lowerer) panicCall(e *ast.CallExpr) {
	text := l.call.info.Types[e.Args[0]].Value
	if text == nil || text.Kind() != constant.String {
		l.refuse("a kernel can panic only with a constant string; write panic(\"what went wrong\")")
	}
	site := l.site(constant.StringVal(text))
	site.Verbatim = true
	l.Fail(site, l.Int(0), l.Int(0))
	l.proceed()
}
