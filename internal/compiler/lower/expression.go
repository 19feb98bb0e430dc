//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/gogears/gogears/internal/compiler/ir"
)

var one = constant.MakeInt64(1)

// values evaluates a list of expressions, or one call with any number of results.
func (l *lowerer) values(list []ast.Expr) (values []value) {
	if len(list) == 1 {
		if c, ok := ast.Unparen(list[0]).(*ast.CallExpr); ok && l.call.info.Types[c].Value == nil {
			return l.callExpr(c)
		}
	}
	for _, e := range list {
		values = append(values, l.value(e))
	}
	return values
}

func (l *lowerer) scalar(e ast.Expr) *ir.Value { return l.value(e)[0].v }

// condition evaluates a bool on which a branch depends.
func (l *lowerer) condition(e ast.Expr) (c *ir.Value) {
	l.settled(func() { c = l.scalar(e) })
	return c
}

// integer evaluates an index or a bound.
func (l *lowerer) integer(e ast.Expr) *ir.Value { return l.Convert(ir.I64, l.scalar(e)) }

// valueAs evaluates an expression that is assigned to type t.
func (l *lowerer) valueAs(e ast.Expr, t types.Type) value {
	if c := l.call.info.Types[e].Value; c != nil {
		return l.constant(c, t)
	}
	return l.value(e)
}

func (l *lowerer) value(e ast.Expr) value {
	l.pos = e.Pos()
	tv := l.call.info.Types[e]
	if tv.Value != nil {
		return l.constant(tv.Value, l.typeOf(e))
	}
	if tv.IsNil() {
		l.refuse("kernels have no nil; test len(s) == 0, or pass a bool")
	}
	if fn := l.namedFunction(e); fn != nil {
		return value{{fn: fn}}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.value(e.X)
	case *ast.Ident, *ast.IndexExpr, *ast.StarExpr:
		return l.load(l.place(e))
	case *ast.SelectorExpr:
		if s := l.call.info.Selections[e]; s != nil && s.Kind() != types.FieldVal {
			return value{{fn: l.method(e, s)}}
		}
		return l.load(l.place(e))
	case *ast.CallExpr:
		return l.callExpr(e)[0]
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return l.binary(e)
	case *ast.SliceExpr:
		return l.slice(e)
	case *ast.CompositeLit:
		return l.composite(e, l.typeOf(e))
	case *ast.FuncLit:
		return value{{fn: l.closure(e)}}
	}
	l.refuse("kernels have no interface values; use a type parameter or a concrete type")
	return nil
}

func (l *lowerer) constant(c constant.Value, t types.Type) value {
	slots := l.layout(t)
	scalar := slots[0].t
	switch {
	case scalar == ir.Bool && constant.BoolVal(c):
		return scalars(l.Const(ir.Bool, 1))
	case scalar == ir.Bool:
		return scalars(l.Const(ir.Bool, 0))
	case len(slots) == 2:
		return scalars(l.float(constant.Real(c), scalar), l.float(constant.Imag(c), scalar))
	case scalar.Float():
		return scalars(l.float(constant.Real(c), scalar))
	}
	bits, _ := constant.Uint64Val(constant.BinaryOp(constant.ToInt(c), token.AND, constant.MakeUint64(1<<64-1)))
	return scalars(l.Const(scalar, int64(bits)))
}

func (l *lowerer) float(c constant.Value, t ir.Type) *ir.Value {
	x, _ := constant.Float64Val(c)
	if t == ir.F32 {
		narrow, _ := constant.Float32Val(c)
		x = float64(narrow)
	}
	if x == 0 { // a constant that underflows has no sign
		return l.Const(t, 0)
	}
	return l.Const(t, t.FloatBits(x))
}

// place returns where the value of e is. A value with no address gets a temporary.
func (l *lowerer) place(e ast.Expr) place {
	l.pos = e.Pos()
	switch e := e.(type) {
	case *ast.ParenExpr:
		return l.place(e.X)
	case *ast.Ident:
		if v, ok := l.call.info.Uses[e].(*types.Var); ok {
			return l.variable(v)
		}
	case *ast.StarExpr:
		return l.target(l.value(e.X), l.typeOf(e))
	case *ast.IndexExpr:
		first, n, _ := l.sequence(e.X)
		i := l.integer(e.Index)
		l.pos = e.Lbrack
		l.checkIndex(i, n)
		return l.element(first, i, first.t)
	case *ast.SelectorExpr:
		s := l.call.info.Selections[e]
		if s == nil {
			return l.valuePlace(e, e.Sel)
		}
		if s.Kind() == types.FieldVal {
			return l.fields(l.place(e.X), s.Index())
		}
	}
	return l.temporary(l.value(e), l.typeOf(e), e.End())
}

// valuePlace is the place of a name in another package.
func (l *lowerer) valuePlace(e ast.Expr, name *ast.Ident) place {
	if v, ok := l.call.info.Uses[name].(*types.Var); ok {
		return l.variable(v)
	}
	return l.temporary(l.value(e), l.typeOf(e), e.End())
}

func (l *lowerer) variable(v *types.Var) place {
	o := l.call.vars[v]
	if o == nil {
		o = l.table(v)
	}
	return l.target(l.whole(o).pointer(), o.t)
}

// fields follows a path of field indices, through pointers where there are any.
func (l *lowerer) fields(p place, path []int) place {
	for _, i := range path {
		p = l.indirect(p)
		s := p.t.Underlying().(*types.Struct)
		p = place{p.object, l.With(ir.Add, p.offset, fieldOffsets(s)[i]), s.Field(i).Type()}
	}
	return p
}

// indirect follows p if it holds a pointer.
func (l *lowerer) indirect(p place) place {
	if pointer, ok := p.t.Underlying().(*types.Pointer); ok {
		return l.target(l.load(p), pointer.Elem())
	}
	return p
}

// sequence evaluates an array, a pointer to one, or a slice.
func (l *lowerer) sequence(e ast.Expr) (first place, length, capacity *ir.Value) {
	switch t := l.typeOf(e).Underlying().(type) {
	case *types.Slice:
		s := l.value(e)
		return l.target(s, t.Elem()), s[lenLeaf].v, s[capLeaf].v
	case *types.Array, *types.Pointer:
		p := l.indirect(l.place(e))
		array := p.t.Underlying().(*types.Array)
		return place{p.object, p.offset, array.Elem()}, l.Int(array.Len()), l.Int(array.Len())
	default:
		l.pos = e.Pos()
		l.layout(t)
		panic("a sequence of type " + t.String())
	}
}

// length is len or cap. As in Go, an array is evaluated only for the calls in it.
func (l *lowerer) length(e ast.Expr, which int) *ir.Value {
	t := l.typeOf(e).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	array, ok := t.(*types.Array)
	if !ok {
		return l.value(e)[which].v
	}
	for node := range ast.Preorder(e) {
		if _, ok := node.(*ast.CallExpr); ok {
			l.place(e)
			break
		}
	}
	return l.Int(array.Len())
}

func (l *lowerer) slice(e *ast.SliceExpr) value {
	first, high, capacity := l.sequence(e.X)
	low, limit := l.Int(0), capacity
	if e.Low != nil {
		low = l.integer(e.Low)
	}
	if e.High != nil {
		high = l.integer(e.High)
	}
	if e.Max != nil {
		limit = l.integer(e.Max)
	}
	l.pos = e.Lbrack
	l.checkOrder(limit, capacity, "slice bounds out of range [::{a}] with capacity {b}")
	if e.High != nil {
		l.checkOrder(high, limit, "slice bounds out of range [:{a}] with capacity {b}")
	}
	l.checkOrder(low, high, "slice bounds out of range [{a}:{b}]")
	return append(l.element(first, low, first.t).pointer(), scalars(l.Binary(ir.Sub, high, low), l.Binary(ir.Sub, limit, low))...)
}

// checkOrder fails unless 0 <= x <= y, for a y that is not negative.
func (l *lowerer) checkOrder(x, y *ir.Value, message string) {
	if x != y && x != l.Int(0) {
		l.check(l.Not(l.Compare(ir.Below, y, x)), message, x, y)
	}
}

func (l *lowerer) composite(e *ast.CompositeLit, t types.Type) value {
	switch u := t.Underlying().(type) {
	case *types.Pointer: // an element that leaves out its &
		return l.temporary(l.composite(e, u.Elem()), u.Elem(), e.Pos()).pointer()
	case *types.Slice:
		l.refuse("a slice literal allocates; declare an array, as in [...]T{1, 2}, and slice that")
	}
	v, next := l.zero(t), 0
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			next, element = l.key(pair.Key, t), pair.Value
		}
		if s, ok := t.Underlying().(*types.Struct); ok {
			copy(l.field(v, s, next), l.valueAs(element, s.Field(next).Type()))
		} else {
			part := l.valueAs(element, t.Underlying().(*types.Array).Elem())
			copy(v[next*len(part):], part)
		}
		next++
	}
	return v
}

func (l *lowerer) key(key ast.Expr, t types.Type) int {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		i, _ := constant.Int64Val(constant.ToInt(l.call.info.Types[key].Value))
		return int(i)
	}
	i := 0
	for s.Field(i).Name() != key.(*ast.Ident).Name {
		i++
	}
	return i
}
