//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gogears/gogears/internal/compiler/ir"
)

func (l *lowerer) unary(e *ast.UnaryExpr) value {
	if e.Op == token.AND {
		return l.place(e.X).pointer()
	}
	x := l.value(e.X)
	result := make(value, len(x))
	for i, part := range x.numbers() {
		switch {
		case e.Op == token.ADD:
			result[i].v = part
		case e.Op == token.NOT:
			result[i].v = l.Not(part)
		case e.Op == token.XOR:
			result[i].v = l.With(ir.Xor, part, -1)
		case part.Type.Float():
			result[i].v = l.Apply(ir.Neg, part.Type, part)
		default:
			result[i].v = l.With(ir.Mul, part, -1)
		}
	}
	return result
}

// rightOperand makes an integer of a constant shift count, which may be written 2.0.
func (l *lowerer) rightOperand(op token.Token, e ast.Expr) value {
	if op == token.SHL || op == token.SHR {
		return l.valueAs(e, types.Typ[types.Uint64])
	}
	return l.value(e)
}

func (l *lowerer) binary(e *ast.BinaryExpr) value {
	if e.Op == token.LAND || e.Op == token.LOR {
		return scalars(l.shortCircuit(l.condition(e.X), e.Op == token.LOR, func() *ir.Value { return l.condition(e.Y) }))
	}
	x, y := l.value(e.X), l.rightOperand(e.Op, e.Y)
	switch l.pos = e.OpPos; e.Op {
	case token.EQL:
		return scalars(l.equal(x, y, l.typeOf(e.X)))
	case token.NEQ:
		return scalars(l.Not(l.equal(x, y, l.typeOf(e.X))))
	case token.LSS:
		return scalars(l.Compare(ir.Lt, x[0].v, y[0].v))
	case token.LEQ:
		return scalars(l.Compare(ir.Le, x[0].v, y[0].v))
	case token.GTR:
		return scalars(l.Compare(ir.Lt, y[0].v, x[0].v))
	case token.GEQ:
		return scalars(l.Compare(ir.Le, y[0].v, x[0].v))
	}
	return l.operate(e.Op, x, y)
}

func (l *lowerer) equal(x, y value, t types.Type) *ir.Value {
	if !plain(t) {
		l.refuse("kernels cannot compare pointers; compare indices")
	}
	all := l.Const(ir.Bool, 1)
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			if f := u.Field(i); f.Name() != "_" {
				all = l.Binary(ir.And, all, l.equal(l.field(x, u, i), l.field(y, u, i), f.Type()))
			}
		}
	case *types.Array:
		for i, n := 0, len(l.layout(u.Elem())); i < len(x); i += n {
			all = l.Binary(ir.And, all, l.equal(x[i:i+n], y[i:i+n], u.Elem()))
		}
	default:
		for i := range x {
			all = l.Binary(ir.And, all, l.Compare(ir.Eq, x[i].v, y[i].v))
		}
	}
	return all
}

var operations = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.AND_NOT: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
}

// operate applies an arithmetic operator.
func (l *lowerer) operate(tok token.Token, left, right value) value {
	op, x, y := operations[tok], left[0].v, right[0].v
	switch {
	case len(left) == 2:
		return l.operateComplex(op, left, right)
	case tok == token.AND_NOT:
		y = l.With(ir.Xor, y, -1)
	case op == ir.Shl || op == ir.Shr:
		y = l.shiftCount(y)
	case (op == ir.Div || op == ir.Rem) && x.Type.Integer():
		l.check(l.nonZero(y), "integer divide by zero", l.Int(0), l.Int(0))
	}
	return scalars(l.Binary(op, x, y))
}

func (l *lowerer) shiftCount(n *ir.Value) *ir.Value {
	if n.Type.Signed() {
		l.check(l.Compare(ir.Le, l.Const(n.Type, 0), n), "negative shift amount {a}", l.Convert(ir.I64, n), l.Int(0))
	}
	if !l.Known(n).Within(ir.Any(ir.U32)) {
		n = l.With(ir.Min, n, 64)
	}
	return l.Convert(ir.U32, n)
}

func (l *lowerer) operateComplex(op ir.Op, x, y value) value {
	a, b, c, d := x[0].v, x[1].v, y[0].v, y[1].v
	switch op {
	case ir.Mul:
		return scalars(
			l.Binary(ir.Sub, l.Binary(ir.Mul, a, c), l.Binary(ir.Mul, b, d)),
			l.Binary(ir.Add, l.Binary(ir.Mul, a, d), l.Binary(ir.Mul, b, c)))
	case ir.Div: // Go divides either width as complex128
		quotient := l.invoke(l.mathFunction("ComplexDiv"), []value{l.convertAll(x, ir.F64), l.convertAll(y, ir.F64)})
		return l.convertAll(quotient[0], a.Type)
	}
	return scalars(l.Binary(op, a, c), l.Binary(op, b, d))
}

func (l *lowerer) convertAll(v value, t ir.Type) value {
	converted := make(value, len(v))
	for i := range v {
		converted[i].v = l.Convert(t, v[i].v)
	}
	return converted
}

func (l *lowerer) conversion(e *ast.CallExpr) value {
	to, from := l.typeOf(e), l.typeOf(e.Args[0])
	x := l.value(e.Args[0])
	l.pos = e.Pos()
	_, fromSlice := from.Underlying().(*types.Slice)
	switch u := to.Underlying().(type) {
	case *types.Basic:
		slots := l.layout(to)
		// Only a constant changes between real and complex, as in T(1).
		return append(l.convertAll(x, slots[0].t), l.zeroLeaf(slots[0].t))[:len(slots)]
	case *types.Array:
		if fromSlice {
			return l.load(l.arrayOf(x, to))
		}
	case *types.Pointer:
		if fromSlice {
			return l.arrayOf(x, u.Elem()).pointer()
		}
	}
	l.layout(to)
	return x
}

func (l *lowerer) arrayOf(s value, t types.Type) place {
	n := l.Int(t.Underlying().(*types.Array).Len())
	l.check(l.Compare(ir.Le, n, s[lenLeaf].v), "cannot convert slice with length {a} to array or pointer to array with length {b}", s[lenLeaf].v, n)
	return l.target(s, t)
}
