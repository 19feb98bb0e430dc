package ptxgen

import (
	"math"
	"math/bits"

	"github.com/gogears/gogears/internal/compiler/ir"
)

func (w *writer) pure(v *ir.Value) register {
	switch from := v.Args[0].Type; {
	case v.Op == ir.Select:
		c := classOf(v)
		return w.compute(c, "selp."+selectType(v.Type, c), w.as(c, v.Args[1]), w.as(c, v.Args[2]), w.held(v.Args[0]))
	case v.Op == ir.Bitcast:
		return w.full(v.Args[0])
	case v.Op == ir.Convert:
		return w.convert(v, v.Args[0])
	case from == ir.Bool:
		return w.apply(predicate, v.Op.String()+".pred", predicate, v.Args)
	case from.Float():
		return w.float(v)
	case v.Type == ir.Bool:
		return w.compare(v)
	}
	return w.integer(v)
}

func selectType(t ir.Type, c class) string {
	if t.Float() {
		return t.String()
	}
	return c.untyped()
}

// apply computes a result of class c from operands of class from.
func (w *writer) apply(c class, name string, from class, args []*ir.Value) register {
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = w.as(from, arg)
	}
	return w.compute(c, name, operands...)
}

// Explicit rounding also keeps the assembler from fusing a multiply and an add.
var floatNames = map[ir.Op]string{
	ir.Add: "add.rn.", ir.Sub: "sub.rn.", ir.Mul: "mul.rn.", ir.Div: "div.rn.", ir.FMA: "fma.rn.", ir.Sqrt: "sqrt.rn.",
	ir.Neg: "neg.", ir.Abs: "abs.", ir.Min: "min.", ir.Max: "max.",
	ir.Floor: "cvt.rmi.", ir.Ceil: "cvt.rpi.", ir.Trunc: "cvt.rzi.", ir.RoundEven: "cvt.rni.",
	ir.Eq: "setp.eq.", ir.Lt: "setp.lt.", ir.Le: "setp.le.",
}

func (w *writer) float(v *ir.Value) register {
	t := v.Args[0].Type
	c, name := fullClass(t), floatNames[v.Op]+t.String()
	if v.Op >= ir.Floor && v.Op <= ir.RoundEven {
		name += "." + t.String()
	}
	if v.Op == ir.Div && v.Args[0] == w.kernel.Const(t, t.FloatBits(1)) {
		return w.apply(c, "rcp.rn."+t.String(), c, v.Args[1:])
	}
	r := w.apply(fullClass(v.Type), name, c, v.Args)
	if v.Op == ir.Min || v.Op == ir.Max { // PTX prefers the number, and Go the NaN
		nan := w.as(c, w.kernel.Const(t, t.FloatBits(math.NaN())))
		return w.compute(c, "selp."+t.String(), nan, r, w.apply(predicate, "setp.nan."+t.String(), c, v.Args))
	}
	return r
}

// exactClass is the narrowest class that holds the whole of each value.
func exactClass(values ...*ir.Value) class {
	for _, v := range values {
		if classOf(v) == double || v.Type == ir.U64 && v.Known.Lo < 0 {
			return double
		}
	}
	return word
}

func (w *writer) compare(v *ir.Value) register {
	c := exactClass(v.Args...)
	if v.Op == ir.Below {
		return w.apply(predicate, "setp.lt.u"+c.bits(), c, v.Args)
	}
	return w.apply(predicate, "setp."+v.Op.String()+"."+suffix(v.Args[0].Type, c), c, v.Args)
}

func (w *writer) integer(v *ir.Value) register {
	// The low half of a sum, a product or a mask needs only the low halves of its operands.
	t, x, c := v.Type, v.Args[0], classOf(v)
	switch v.Op {
	case ir.Add, ir.Sub:
		return w.extend(t, w.apply(c, v.Op.String()+".s"+c.bits(), c, v.Args))
	case ir.Mul:
		return w.extend(t, w.multiply(c, x, v.Args[1]))
	case ir.And, ir.Or, ir.Xor:
		return w.apply(c, v.Op.String()+"."+c.untyped(), c, v.Args)
	case ir.Shl:
		return w.extend(t, w.compute(c, "shl."+c.untyped(), w.as(c, x), w.full(v.Args[1])))
	case ir.Shr:
		c = exactClass(x)
		return w.compute(c, "shr."+suffix(t, c), w.as(c, x), w.full(v.Args[1]))
	case ir.Min, ir.Max:
		return w.extreme(v)
	case ir.Div, ir.Rem:
		return w.extend(t, w.divide(v))
	case ir.MulHigh:
		return w.apply(double, "mul.hi.u64", double, v.Args)
	case ir.PopCount:
		return w.compute(word, "popc."+fullClass(t).untyped(), w.full(x))
	case ir.Leading:
		return w.compute(word, "clz."+fullClass(t).untyped(), w.full(x))
	}
	return w.compute(fullClass(t), "brev."+fullClass(t).untyped(), w.full(x))
}

// extreme spells out the 64-bit forms, so that a min and a max share their comparison.
func (w *writer) extreme(v *ir.Value) register {
	x, y, c := v.Args[0], v.Args[1], exactClass(v.Args...)
	if c == word {
		return w.apply(c, v.Op.String()+"."+suffix(v.Type, c), c, v.Args)
	}
	less := w.apply(predicate, "setp.lt."+suffix(v.Type, c), c, v.Args)
	if v.Op == ir.Max {
		x, y = y, x
	}
	return w.compute(c, "selp.b64", w.as(c, x), w.as(c, y), less)
}

func (w *writer) multiply(c class, x, y *ir.Value) register {
	args := []*ir.Value{x, y}
	unsigned := ir.Any(ir.U32)
	switch {
	case c == double && narrow(x) && narrow(y):
		return w.apply(double, "mul.wide.s32", word, args)
	case c == double && x.Known.Within(unsigned) && y.Known.Within(unsigned):
		return w.apply(double, "mul.wide.u32", word, args)
	case y.Op == ir.Const && bits.OnesCount64(uint64(y.Imm)) == 1:
		return w.compute(c, "shl."+c.untyped(), w.as(c, x), bits.TrailingZeros64(uint64(y.Imm)))
	}
	return w.apply(c, "mul.lo.s"+c.bits(), c, args)
}

// divide treats a divisor of -1 apart, since PTX leaves the overflow unspecified.
func (w *writer) divide(v *ir.Value) register {
	x, y := v.Args[0], v.Args[1]
	c := exactClass(x, y, v)
	t := suffix(v.Type, c)
	r := w.apply(c, v.Op.String()+"."+t, c, v.Args)
	if !v.Type.Signed() || y.Known.Lo > -1 || y.Known.Hi < -1 {
		return r
	}
	instead := register{"0", c}
	if v.Op == ir.Div {
		instead = w.compute(c, "neg."+t, w.as(c, x))
	}
	return w.compute(c, "selp."+t, instead, r, w.compute(predicate, "setp.eq."+t, w.as(c, y), -1))
}

// extend restores the upper bits of a word that holds 8 or 16.
func (w *writer) extend(t ir.Type, r register) register {
	if t.Size() >= 4 {
		return r
	}
	return w.compute(word, "cvt."+suffix(t, word)+"."+memoryType(t), r)
}

func (w *writer) convert(v, x *ir.Value) register {
	to, from := v.Type, x.Type
	switch {
	case to == ir.F64 && from == ir.F32:
		return w.compute(double, "cvt.f64.f32", w.full(x))
	case to.Float():
		c := exactClass(x)
		return w.compute(fullClass(to), "cvt.rn."+to.String()+"."+suffix(from, c), w.as(c, x))
	case from.Float():
		return w.saturate(to, x)
	case to.Size() < 8:
		return w.extend(to, w.as(word, x))
	case from == ir.U32 && !narrow(v):
		return w.compute(double, "cvt.u64.u32", w.full(x))
	}
	return w.regs[x]
}

func (w *writer) saturate(to ir.Type, x *ir.Value) register {
	c, from := fullClass(to), x.Type.String()
	t := suffix(to, c)
	r := w.compute(c, "cvt.rzi."+t+"."+from, w.full(x))
	if to.Size() < 4 {
		r = w.compute(c, "max."+t, w.compute(c, "min."+t, r, ir.Any(to).Hi), ir.Any(to).Lo)
	}
	if c == double || x.Type == ir.F64 { // these turn NaN into the sign bit
		r = w.compute(c, "selp."+t, 0, r, w.compute(predicate, "setp.nan."+from, w.full(x), w.full(x)))
	}
	return r
}
