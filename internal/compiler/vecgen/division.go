package vecgen

import (
	"math"
	"math/bits"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// division builds a Div or Rem of integers. The processor divides only floats by
// vectors, but their quotient is too close to be carried past an integer.
func (g *generator) division(v *ir.Value) vector {
	t := exactType(v.Args...)
	if v.Op == ir.Div && v.Type == ir.I64 && v.Args[0].Known.Lo == int32s.Lo && v.Args[1].Known.Lo < 0 {
		t = ir.I64 // the quotient may not fit
	}
	x, y := g.in(t, v.Args[0]), g.in(t, v.Args[1])
	var quotient vector
	switch small := ir.Between(-1<<23, 1<<23); {
	case t.Size() == 8 && v.Args[1].Op == ir.Const && v.Args[1].Imm > 1:
		quotient = g.byConstant(x, uint64(v.Args[1].Imm), t == ir.I64 && v.Args[0].Known.Lo < 0)
	case t.Size() == 8:
		return g.wideDivision(v, x, y)
	case v.Args[0].Known.Within(small) && v.Args[1].Known.Within(small):
		quotient = g.toInteger(t, g.binary("VDIVPS", g.convert(ir.F32, x), g.convert(ir.F32, y)))
	default:
		quotient = g.toInteger(t, g.binary("VDIVPD", g.convert(ir.F64, x), g.convert(ir.F64, y)))
	}
	if v.Op == ir.Div {
		return g.normalise(v.Type, quotient)
	}
	return g.sub(x, g.multiply(quotient, y))
}

// byConstant multiplies by a reciprocal of 65 bits.
func (g *generator) byConstant(x vector, divisor uint64, negative bool) vector {
	if negative {
		sign := g.shiftRight(x, 63)
		flip := func(x vector) vector { return g.sub(g.logic("VPXOR", x, sign), sign) }
		return flip(g.byConstant(flip(x), divisor, false))
	}
	log := bits.Len64(divisor - 1)
	if divisor == 1<<log {
		return g.shiftBy("VPSRL", x, int64(log))
	}
	reciprocal, _ := bits.Div64(1<<log-divisor, 0, divisor)
	high := g.multiplyHigh(x, g.splat(x.t, int64(reciprocal+1)))
	return g.shiftBy("VPSRL", g.add(g.shiftBy("VPSRL", g.sub(x, high), 1), high), int64(log-1))
}

// wideDivision counts on operands from 0 up to 2^52, and otherwise goes lane by lane.
func (g *generator) wideDivision(v *ir.Value, x, y vector) vector {
	// Such a number, as the fraction of the float 2^52, is added to it.
	magic := g.float(ir.F64, 1<<52)
	toFloat := func(x vector) vector { return g.binary("VSUBPD", g.logic("VPOR", magic, x), magic) }
	exact := g.round(ir.Floor, g.binary("VDIVPD", toFloat(x), toFloat(y)))
	if v.Op == ir.Rem {
		exact = g.binary("VSUBPD", toFloat(x), g.commuting("VMULPD", exact, toFloat(y)))
	}
	result := g.variables(g.and(g.commuting("VADDPD", exact, magic), 1<<52-1).regs)
	large := g.test(comparison{predicateEqual + predicateNot, g.shiftBy("VPSRL", g.logic("VPOR", x, y), 52), g.splat(x.t, 0)}, g.active)
	g.Rarely(g.any(large), func() {
		g.assign(result, g.eachLane(x.t, []vector{x, y}, func(args []*x86.Reg) *x86.Reg { return g.divide(v.Op, v.Type, args[0], args[1]) }).regs)
	})
	return vector{x.t, result}
}

// multiplyHigh is ir.MulHigh, from four products of 32 bits.
func (g *generator) multiplyHigh(x, y vector) vector {
	high := g.upper
	times := func(x, y vector) vector { return g.commuting("VPMULUDQ", x, y) }
	first := g.add(times(high(x), y), high(times(x, y)))
	second := g.add(times(x, high(y)), g.and(first, math.MaxUint32))
	return g.add(g.add(times(high(x), high(y)), high(first)), high(second))
}
