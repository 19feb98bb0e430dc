package opt

import (
	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
)

// lane returns a Copier for the index x.
func lane(b *ir.Builder, x *ir.Value) *ir.Copier {
	c := ir.NewCopier(b)
	c.Replace(b.Index[0], x)
	return c
}

// hoist builds, at the current position, a value that depends on no State.
func hoist(c *ir.Copier, v *ir.Value) *ir.Value {
	if v.Op.Pure() && c.Of(v) == v {
		for _, arg := range v.Args {
			hoist(c, arg)
		}
		c.Copy(v)
	}
	return c.Of(v)
}

// eachIndex builds a loop over x from first up to end, which is greater.
func eachIndex(b *ir.Builder, first, step, end *ir.Value, body func(*ir.Copier)) {
	repeat(b, first, end, b.Index[0].Known, func(x *ir.Value) *ir.Value {
		body(lane(b, x))
		return b.Binary(ir.Add, x, step)
	})
}

// row wraps the body in a loop over x. What does not depend on x is computed
// before the loop, and indices that step by one are checked at its two ends.
func row(k *ir.Kernel) *ir.Kernel {
	b, inputs := ir.NewBuilder(k), analysis.Inputs{}
	ends := []*ir.Copier{lane(b, k.Index[0]), lane(b, b.With(ir.Sub, k.End, 1))}
	checked := map[*ir.Value]bool{}
	for _, v := range k.Body {
		if fenced(v) {
			break
		}
		if v.Op != ir.Check || inputs.Of(v.Args[2])&(analysis.X|analysis.State) != 0 {
			continue
		}
		if step, ok := inputs.Step(v.Args[1]); ok && step >= -maxStep && step <= maxStep {
			for _, c := range ends {
				i, n := hoist(c, v.Args[1]), hoist(c, v.Args[2])
				b.Check(b.Compare(ir.Below, i, n), v.Site, i, n)
			}
			checked[v] = true
		}
	}
	for v := range ir.All(k.Body) {
		if v.Op.Pure() && v.Type != ir.Bool && inputs.Of(v)&(analysis.X|analysis.State) == 0 {
			hoist(ends[0], v)
		}
	}
	eachIndex(b, k.Index[0], b.Int(1), k.End, func(c *ir.Copier) {
		c.Intercept = func(v *ir.Value) bool { return checked[v] }
		c.List(k.Body)
	})
	return prune(b.Finish())
}

// maxStep times the longest extent cannot wrap around.
const maxStep = 1 << 12
