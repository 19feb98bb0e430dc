package vecgen

import (
	"fmt"
	"math"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// The predicates of VCMPPS and VPCMPD.
const (
	predicateEqual  = 0
	predicateLess   = 1
	predicateAtMost = 2
)

func (g *generator) equal(x, y vector) mask { return g.predicate(predicateEqual, x, y) }
func (g *generator) less(x, y vector) mask  { return g.predicate(predicateLess, x, y) }

func (g *generator) predicate(p int, x, y vector) mask {
	class, opcode, mirrored := x86.Vector, packed("VCMP", x.t), [...]int{0, 14, 13}[p]
	switch {
	case x.t.Float():
	case g.avx512:
		opcode, mirrored = sized(map[bool]string{true: "VPCMP", false: "VPCMPU"}[x.t.Signed()], x.t), mirrored&7
	case p == predicateEqual:
		return g.commuting(sized("VPCMPEQ", x.t), x, y).mask()
	case x.t.Signed():
		return g.binary(sized("VPCMPGT", x.t), y, x).mask()
	default:
		return g.binary(sized("VPCMPGT", x.t), g.xor(y, signBit(x.t)), g.xor(x, signBit(x.t))).mask()
	}
	if g.avx512 {
		class = x86.Mask
	}
	return mask{x.t.Size(), g.zip(class, fmt.Sprintf("%[1]s $%[2]d, #1m, #0, #d|%[1]s $%[3]d, #0m, #1, #d", opcode, p, mirrored), x.regs, y.regs)}
}

// compareVectors compares numbers, in 32-bit lanes wherever that can be made exact.
func (g *generator) compareVectors(v *ir.Value) mask {
	x, y, t := v.Args[0], v.Args[1], exactType(v.Args...)
	if t == ir.I64 && v.Op != ir.Eq {
		if m, ok := g.compareNarrowly(v); ok {
			return m
		}
	}
	if v.Op == ir.Below { // extending the sign keeps the unsigned order
		t = t.Unsigned()
	}
	return g.predicate(map[ir.Op]int{ir.Eq: predicateEqual, ir.Lt: predicateLess, ir.Below: predicateLess, ir.Le: predicateAtMost}[v.Op], g.in(t, x), g.in(t, y))
}

var (
	lengths = ir.Between(0, 1<<62)
	modest  = ir.Between(-1<<61, 1<<61)
)

// compareNarrowly moves what is large in a comparison with a uniform value to a scalar.
func (g *generator) compareNarrowly(v *ir.Value) (m mask, ok bool) {
	x, y := v.Args[0], v.Args[1]
	// The difference of these cannot wrap around.
	near := func(x, bound *ir.Value) bool {
		return g.Of(x).Offsets() != nil && g.Of(bound).Uniform() &&
			(x.Known.Lo >= 0 && bound.Known.Within(lengths) || x.Known.Within(modest) && bound.Known.Within(modest))
	}
	switch {
	case v.Op == ir.Lt && near(x, y):
		return g.less(g.against(x, g.scalar(y))), true
	case v.Op == ir.Lt && near(y, x):
		offsets, bound := g.against(y, g.scalarOp(ir.Add, ir.I64, g.scalar(x), g.Int(1)))
		return g.not(g.less(offsets, bound)), true
	case g.Of(y).Uniform() && y.Known.Lo >= 0 && x.Known.Within(int32s) && (v.Op == ir.Below || x.Known.Lo >= 0):
		bound := g.scalarOp(ir.Min, ir.I64, g.scalar(y), g.Int(math.MaxInt32+1))
		return g.less(g.in(ir.U32, x), g.broadcast(ir.U32, bound)), true
	}
	return mask{}, false
}

// against returns small numbers that compare as x, whose lanes differ by constants, does with a bound.
func (g *generator) against(x *ir.Value, bound *x86.Reg) (offsets, room vector) {
	lanes := g.Of(x).Offsets()
	least := slices.Min(lanes)
	for i := range lanes {
		lanes[i] -= least
	}
	difference := g.scalarOp(ir.Sub, ir.I64, bound, g.scalarOp(ir.Add, ir.I64, g.scalar(x), g.Int(least)))
	difference = g.scalarOp(ir.Min, ir.I64, g.scalarOp(ir.Max, ir.I64, difference, g.Int(0)), g.Int(math.MaxInt32))
	return g.constants(ir.I32, lanes), g.broadcast(ir.I32, difference)
}
