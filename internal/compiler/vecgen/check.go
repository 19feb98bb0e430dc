package vecgen

import (
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

func (g *generator) check(v *ir.Value) {
	c := v.Args[0]
	exactly := func() {
		bad := g.among(c, false)
		g.Rarely(g.any(bad), func() { g.fail(v.Site, bad, v.Args[1:]) })
	}
	switch {
	case g.Of(c).Uniform():
		g.Rarely(g.condition(c).Not(), func() { g.fail(v.Site, g.active, v.Args[1:]) })
	case (c.Op == ir.Lt || c.Op == ir.Below) && c.Args[0].Type == ir.I64 && g.Of(c.Args[0]).Offsets() != nil && g.Of(c.Args[1]).Uniform() && c.Args[1].Known.Lo >= 0:
		// If the least and the greatest are in range, idle lanes and all, so are the rest.
		offsets, first := g.Of(c.Args[0]).Offsets(), g.scalar(c.Args[0])
		text := fmt.Sprintf("LEAQ %d(#0), AX; LEAQ %d(#0), DX; CMPQ AX, DX; CMOVQCS DX, AX; CMPQ AX, #1i", slices.Min(offsets), slices.Max(offsets))
		g.Rarely(x86.Condition{Text: text, Args: []*x86.Reg{first, g.scalar(c.Args[1])}, Code: "CC"}, exactly)
	default:
		exactly()
	}
}

// fail returns from the function, with the values of the lowest of some lanes.
func (g *generator) fail(site *ir.Site, lanes mask, values []*ir.Value) {
	lane := g.Pure(x86.Scalar, "TZCNTQ #0, #d", g.bits(lanes))
	g.Do(fmt.Sprintf("MOVQ #0i, AX; MOVQ AX, %s; MOVQ #1i, AX; MOVQ AX, %s; MOVQ $%d, %s",
		g.fault("A", 8), g.fault("B", 16), g.sites.Number(site), g.fault("Site", 0)), g.pick(values[0], lane), g.pick(values[1], lane))
	g.Return()
}

// pick returns an i64 in one lane.
func (g *generator) pick(v *ir.Value, lane *x86.Reg) *x86.Reg {
	shape := g.Of(v)
	if shape.Uniform() {
		return g.scalar(v)
	}
	if step, even := stride(shape.Offsets()); even {
		return g.scalarOp(ir.Add, ir.I64, g.scalar(v), g.scalarOp(ir.Mul, ir.I64, lane, g.Int(step)))
	}
	x := g.in(exactType(v), v)
	g.deposit(0, x)
	return g.loadScalar(x.t, g.laneOf(0, x.t, lane))
}

// stride returns the step from each offset to the next, if there is just one.
func stride(offsets []int64) (step int64, even bool) {
	for lane, offset := range offsets {
		if offset != int64(lane)*offsets[1] {
			return 0, false
		}
		step, even = offsets[1], true
	}
	return step, even
}
