package vecgen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// The predicates of VCMPPS and VPCMPD.
const (
	predicateEqual  = 0
	predicateLess   = 1
	predicateAtMost = 2
	predicateNot    = 4 // added to another
)

// comparison is a test that has not been made yet.
type comparison struct {
	predicate int
	x, y      vector
}

func (g *generator) equal(x, y vector) mask { return g.test(comparison{predicateEqual, x, y}, mask{}) }
func (g *generator) less(x, y vector) mask  { return g.test(comparison{predicateLess, x, y}, mask{}) }

// test returns the lanes of a mask in which a comparison holds.
func (g *generator) test(c comparison, within mask) mask {
	t := c.x.t
	if !t.Float() && !g.avx512 {
		return g.combine(map[bool]string{false: "AND", true: "ANDN"}[c.predicate&predicateNot != 0], g.testIntegers(c), within)
	}
	class, opcode := x86.Vector, packed("VCMP", t)
	mirrored := [...]int{0, 14, 13}[c.predicate&^predicateNot] ^ c.predicate&predicateNot
	if !t.Float() {
		opcode, mirrored = sized(map[bool]string{true: "VPCMP", false: "VPCMPU"}[t.Signed()], t), mirrored&7
	}
	text, operands := "%[1]s $%[2]d, #1m, #0, #d|%[1]s $%[3]d, #0m, #1, #d", [][]*x86.Reg{c.x.regs, c.y.regs}
	if g.avx512 {
		if class = x86.Mask; within.size == t.Size() {
			text, operands, within = strings.ReplaceAll(text, "#d", "#2, #d"), append(operands, within.regs), mask{}
		}
	}
	return g.combine("AND", mask{t.Size(), g.zip(class, fmt.Sprintf(text, opcode, c.predicate, mirrored), operands...)}, within)
}

// testIntegers makes do with what AVX2 has, and ignores predicateNot.
func (g *generator) testIntegers(c comparison) mask {
	switch t := c.x.t; {
	case c.predicate&^predicateNot == predicateEqual:
		return g.commuting(sized("VPCMPEQ", t), c.x, c.y).mask()
	case t.Signed():
		return g.binary(sized("VPCMPGT", t), c.y, c.x).mask()
	default:
		return g.binary(sized("VPCMPGT", t), g.xor(c.y, signBit(t)), g.xor(c.x, signBit(t))).mask()
	}
}

// comparison prepares to compare numbers, in 32-bit lanes wherever that can be made exact.
func (g *generator) comparison(v *ir.Value) comparison {
	x, y, t := v.Args[0], v.Args[1], exactType(v.Args...)
	if t == ir.I64 && v.Op != ir.Eq {
		if c, ok := g.compareNarrowly(v); ok {
			return c
		}
	}
	if v.Op == ir.Below { // extending the sign keeps the unsigned order
		t = t.Unsigned()
	}
	return comparison{map[ir.Op]int{ir.Eq: predicateEqual, ir.Lt: predicateLess, ir.Below: predicateLess, ir.Le: predicateAtMost}[v.Op], g.in(t, x), g.in(t, y)}
}

var (
	lengths = ir.Between(0, 1<<62)
	modest  = ir.Between(-1<<61, 1<<61)
)

// compareNarrowly moves what is large in a comparison with a uniform value to a scalar.
func (g *generator) compareNarrowly(v *ir.Value) (c comparison, ok bool) {
	x, y := v.Args[0], v.Args[1]
	// The difference of these cannot wrap around.
	near := func(x, bound *ir.Value) bool {
		return g.Of(x).Offsets() != nil && g.Of(bound).Uniform() &&
			(x.Known.Lo >= 0 && bound.Known.Within(lengths) || x.Known.Within(modest) && bound.Known.Within(modest))
	}
	switch {
	case v.Op == ir.Lt && near(x, y):
		return g.against(predicateLess, x, g.scalar(y)), true
	case v.Op == ir.Lt && near(y, x):
		return g.against(predicateLess+predicateNot, y, g.scalarOp(ir.Add, ir.I64, g.scalar(x), g.Int(1))), true
	case g.Of(y).Uniform() && y.Known.Lo >= 0 && x.Known.Within(int32s) && (v.Op == ir.Below || x.Known.Lo >= 0):
		bound := g.scalarOp(ir.Min, ir.I64, g.scalar(y), g.Int(math.MaxInt32+1))
		return comparison{predicateLess, g.in(ir.U32, x), g.broadcast(ir.U32, bound)}, true
	}
	return comparison{}, false
}

// against compares x, whose lanes differ by constants, with a bound, by comparing those constants.
func (g *generator) against(predicate int, x *ir.Value, bound *x86.Reg) comparison {
	lanes := g.Of(x).Offsets()
	least := slices.Min(lanes)
	for i := range lanes {
		lanes[i] -= least
	}
	difference := g.scalarOp(ir.Sub, ir.I64, bound, g.scalarOp(ir.Add, ir.I64, g.scalar(x), g.Int(least)))
	difference = g.scalarOp(ir.Min, ir.I64, g.scalarOp(ir.Max, ir.I64, difference, g.Int(0)), g.Int(math.MaxInt32))
	return comparison{predicate, g.constants(ir.I32, lanes), g.broadcast(ir.I32, difference)}
}
