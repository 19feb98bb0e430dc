package ir

import (
	"math"
	"math/bits"
	"slices"
)

// Apply returns the result, of type t, of a pure operation, in its simplest
// known form.
func (b *Builder) Apply(op Op, t Type, args ...*Value) *Value {
	var operands [3]*Value
	var constants [3]int64
	all := true
	for i, arg := range args {
		operands[i] = b.settle(arg)
		constants[i] = operands[i].Imm
		all = all && operands[i].Op == Const
	}
	if all {
		return b.Const(t, Eval(op, t, args[0].Type, constants[0], constants[1], constants[2]))
	}
	x, y, z := operands[0], operands[1], operands[2]
	if op.commutes() && (x.Op == Const || y.Op != Const && y.ID < x.ID) {
		x, y = y, x
	}
	v := b.simplify(op, t, x, y, z)
	if v == nil {
		v = b.intern(op, t, []*Value{x, y, z}[:len(args)]...)
	}
	return b.settle(v)
}

// Binary is Apply for an operation whose result has the type of x.
func (b *Builder) Binary(op Op, x, y *Value) *Value { return b.Apply(op, x.Type, x, y) }

// With is Binary with a constant as second operand.
func (b *Builder) With(op Op, x *Value, c int64) *Value {
	if op == Shl || op == Shr {
		return b.Binary(op, x, b.Const(U32, c))
	}
	return b.Binary(op, x, b.Const(x.Type, c))
}

// Compare is Apply for an operation whose result is a bool.
func (b *Builder) Compare(op Op, x, y *Value) *Value { return b.Apply(op, Bool, x, y) }

// Not negates a bool.
func (b *Builder) Not(x *Value) *Value { return b.Apply(Not, Bool, x) }

// Convert converts a number to type t.
func (b *Builder) Convert(t Type, x *Value) *Value { return b.Apply(Convert, t, x) }

// Select returns x if c holds, and y otherwise.
func (b *Builder) Select(c, x, y *Value) *Value { return b.Apply(Select, x.Type, c, x, y) }

func (op Op) commutes() bool {
	switch op {
	case Add, Mul, MulHigh, And, Or, Xor, Min, Max, Eq:
		return true
	}
	return false
}

// settle replaces a value that has only one possibility here by a constant.
func (b *Builder) settle(v *Value) *Value {
	if v.Op != Const {
		if c, ok := b.Constant(v); ok && !positional(v) {
			return b.Const(v.Type, c)
		}
	}
	return v
}

// positional reports whether v is a sum over an index or a thread. Such a value
// keeps its form under "if t == 0", since the form proves whose element it names.
func positional(v *Value) bool {
	coordinate := func(v *Value) bool { return v.Op == Index || v.IsThread() }
	return v.Type == I64 && slices.ContainsFunc(v.Linear().Terms, func(t Term) bool {
		return coordinate(t.Value) || t.Value.Op == Mul && slices.ContainsFunc(t.Value.Args, coordinate)
	})
}

// simplify returns nil where no rule applies.
func (b *Builder) simplify(op Op, t Type, x, y, z *Value) *Value {
	switch {
	case op == Select:
		return b.simplifySelect(x, y, z)
	case op == Convert:
		return b.simplifyConvert(t, x)
	case op == Bitcast && x.Op == Bitcast && x.Args[0].Type == t:
		return x.Args[0]
	case x.Type.Float():
		return b.simplifyFloat(op, x, y)
	case x.Type == Bool:
		return b.simplifyBool(op, x, y)
	case t == Bool:
		return b.simplifyComparison(op, x, y)
	case op >= And && op <= Shr:
		return b.simplifyBits(op, x, y)
	}
	return b.simplifyArithmetic(op, x, y)
}

func (b *Builder) simplifyArithmetic(op Op, x, y *Value) *Value {
	switch op {
	case Add:
		return b.sum(x, y, 1)
	case Sub:
		return b.sum(x, y, -1)
	case Mul:
		return b.simplifyProduct(x, y)
	case Div, Rem:
		return b.simplifyDivision(op, x, y)
	case Min, Max:
		if x.Type == U64 && (b.Known(x).Lo < 0 || b.Known(y).Lo < 0) {
			return nil
		}
		if b.ordered(y, x, 0) {
			x, y = y, x
		} else if !b.ordered(x, y, 0) {
			return nil
		}
		if op == Min {
			return x
		}
		return y
	}
	return nil
}

// simplifyProduct makes (y+1)*stride into y*stride + stride, so that the rows
// of a stencil share their terms.
func (b *Builder) simplifyProduct(x, y *Value) *Value {
	if y.Op == Const {
		return b.scale(x, y.Imm)
	}
	if y.Op != Param {
		x, y = y, x
	}
	if base, c := b.Split(x); y.Op == Param && c != 0 && base.Op == Index {
		return b.Binary(Add, b.Binary(Mul, base, y), b.scale(y, c))
	}
	return nil
}

func (b *Builder) simplifyDivision(op Op, x, y *Value) *Value {
	natural := !x.Type.Signed() || b.Known(x).Lo >= 0
	switch {
	case y.Op != Const:
		return nil
	case y.Imm == 0: // never reached: a check has failed
		return y
	case y.Imm == 1, y.Imm == -1 && x.Type.Signed():
		return b.scale(x, y.Imm*truth(op == Div))
	case !natural || y.Imm < 0 || bits.OnesCount64(uint64(y.Imm)) != 1:
		return nil
	case op == Div:
		return b.With(Shr, x, int64(bits.TrailingZeros64(uint64(y.Imm))))
	}
	return b.With(And, x, y.Imm-1)
}

// simplifyBits moves constants outward through masks, shifts and swizzles, where
// they end up as the immediate offsets of loads and stores.
func (b *Builder) simplifyBits(op Op, x, y *Value) *Value {
	switch {
	case x == y && op == Xor:
		return b.Const(x.Type, 0)
	case x == y && (op == And || op == Or), x.Op == Const && x.Imm == 0:
		return x
	case (op == Or || op == Xor) && b.Known(x).Ones&b.Known(y).Ones == 0:
		return b.sum(x, y, 1)
	case op == Xor:
		return b.simplifyXor(x, y)
	case y.Op != Const:
		return nil
	case op == Shl:
		return b.scale(x, 1<<y.Imm)
	case op == Shr:
		return b.simplifyShr(x, y.Imm)
	case op == And:
		return b.simplifyMask(x, y.Imm)
	}
	return nil
}

// splitBits returns base and c with no bit in common, whose sum is v.
func (b *Builder) splitBits(v *Value) (base *Value, c int64) {
	base, c = b.Split(v)
	if c = v.Type.Wrap(c); b.Known(base).Ones&uint64(c) != 0 {
		return v, 0
	}
	return base, c
}

func (b *Builder) simplifyXor(x, y *Value) *Value {
	bx, cx := b.splitBits(x)
	by, cy := b.splitBits(y)
	if cx != 0 || cy != 0 && y.Op != Const {
		return b.With(Xor, b.Binary(Xor, bx, by), cx^cy)
	}
	if apart := cy &^ int64(b.Known(x).Ones); y.Op == Const && apart > 0 {
		return b.With(Add, b.With(Xor, x, cy&^apart), apart)
	}
	return nil
}

func (b *Builder) simplifyShr(x *Value, count int64) *Value {
	t := x.Type
	switch {
	case count == 0:
		return x
	case count >= t.Bits() && t.Signed():
		return b.With(Shr, x, t.Bits()-1)
	case count >= t.Bits():
		return b.Const(t, 0)
	}
	low := uint64(1)<<count - 1
	if base, c, ok := b.splitExactly(x); ok && b.Known(base).Ones&uint64(c)&low == 0 {
		return b.With(Add, b.With(Shr, base, count), c>>count)
	}
	if x.Op == Mul && x.Args[1].Op == Const && uint64(x.Args[1].Imm)&low == 0 {
		k, factor := b.Known(x.Args[0]), x.Args[1].Imm
		if k.Lo >= 0 && factor > 0 && k.span().times(point(factor)).fits(t) {
			return b.scale(x.Args[0], factor>>count)
		}
	}
	return nil
}

func (b *Builder) simplifyMask(x *Value, mask int64) *Value {
	if b.Known(x).Ones&^uint64(mask) == 0 {
		return x
	}
	base, c := b.Split(x)
	seen := x.Type.Wrap(c) & int64(fill(uint64(mask))) // higher bits cannot carry down
	if c != 0 && b.Known(base).Ones&uint64(seen) == 0 {
		return b.With(Add, b.With(And, base, mask), seen&mask)
	}
	return nil
}

func (b *Builder) simplifyComparison(op Op, x, y *Value) *Value {
	natural := b.Known(x).Lo >= 0 && b.Known(y).Lo >= 0
	switch {
	case op == Le:
		return b.Not(b.Compare(Lt, y, x))
	case op == Eq:
		return b.simplifyEquality(x, y)
	case x.Type == U64:
		return b.Compare(Below, b.Convert(I64, x), b.Convert(I64, y))
	case op == Below && natural:
		return b.Compare(Lt, x, y)
	case op == Below && b.Known(x).Hi < 0 && b.Known(y).Lo >= 0:
		return b.Const(Bool, 0)
	case op == Below:
		return nil
	case b.ordered(x, y, 1):
		return b.Const(Bool, 1)
	case b.ordered(y, x, 0):
		return b.Const(Bool, 0)
	}
	return nil
}

func (b *Builder) simplifyEquality(x, y *Value) *Value {
	switch {
	case x == y:
		return b.Const(Bool, 1)
	case y.Op == Const && uint64(y.Imm)&^b.Known(x).Ones != 0, b.ordered(x, y, 1), b.ordered(y, x, 1):
		return b.Const(Bool, 0)
	}
	return nil
}

func (b *Builder) simplifyBool(op Op, x, y *Value) *Value {
	switch {
	case op == Not && x.Op == Not:
		return x.Args[0]
	case op == Not:
		return nil
	case op == Eq:
		return b.Not(b.Binary(Xor, x, y))
	case x == y && op == Xor:
		return b.Const(Bool, 0)
	case x == y:
		return x
	case y.Op != Const:
		return nil
	case op == Xor && y.Imm != 0:
		return b.Not(x)
	case (op == And) == (y.Imm != 0):
		return x
	}
	return y
}

// simplifyFloat holds only rules that keep every bit, NaN payloads aside.
func (b *Builder) simplifyFloat(op Op, x, y *Value) *Value {
	t := x.Type
	if op == Neg && x.Op == Neg {
		return x.Args[0]
	}
	if op == Abs && (x.Op == Abs || x.Op == Neg) {
		return b.Apply(Abs, t, x.Args[0])
	}
	if y == nil || y.Op != Const {
		return nil
	}
	c := t.FloatValue(y.Imm)
	fraction, exponent := math.Frexp(c)
	switch {
	case op == Mul && c == 1, op == Sub && y.Imm == 0, op == Add && c == 0 && y.Imm != 0:
		return x
	case op == Lt && x.Op == Abs && c <= 0:
		return b.Const(Bool, 0)
	case op == Mul && c == -1:
		return b.Apply(Neg, t, x)
	case op == Div && math.Abs(fraction) == 0.5 && exponent > -100 && exponent < 100:
		return b.With(Mul, x, t.FloatBits(1/c))
	}
	return nil
}

func (b *Builder) simplifyConvert(t Type, x *Value) *Value {
	switch {
	case x.Type == t:
		return x
	case !t.Integer() || !x.Type.Integer():
		return nil
	case x.Op == Convert && x.Args[0].Type.Integer():
		if from := x.Args[0]; t.Size() <= x.Type.Size() || b.Known(from).Within(Any(x.Type)) {
			return b.Convert(t, from)
		}
	}
	if base, c, ok := b.splitExactly(x); ok && t.Size() > x.Type.Size() {
		return b.With(Add, b.Convert(t, base), c)
	}
	return nil
}

func (b *Builder) simplifySelect(c, x, y *Value) *Value {
	switch {
	case x == y, c.Op == Const && c.Imm != 0:
		return x
	case c.Op == Const:
		return y
	case c.Op == Not:
		return b.Select(c.Args[0], y, x)
	case x.Type == Bool && x.Op == Const && x.Imm != 0:
		return b.Binary(Or, c, y)
	case x.Type == Bool && y.Op == Const && y.Imm != 0:
		return b.Binary(Or, b.Not(c), x)
	case x.Type == Bool:
		return b.Binary(Or, b.Binary(And, c, x), b.Binary(And, b.Not(c), y))
	case c.Op != Lt || !x.Type.Integer():
		return nil
	case c.Args[0] == x && c.Args[1] == y:
		return b.Binary(Min, x, y)
	case c.Args[0] == y && c.Args[1] == x:
		return b.Binary(Max, x, y)
	}
	return nil
}
