package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// HoistLoads returns k with the loads that give the same in every trip of a loop, such
// as a[i.X] in a loop over j, done once before it.
//
// The start of the first trip is rehearsed before the loop, up to the last such load:
// its test for leaving, its checks and its loads. So a load runs only if the loop would have
// run it, and after the same checks, which fail in the same order.
func HoistLoads(k *ir.Kernel) *ir.Kernel {
	if !ir.Contains(k.Body, func(v *ir.Value) bool { return len(invariantLoads(v)) > 0 }) {
		return k
	}
	return simplify(k, func(c *ir.Copier) {
		hoisted := map[*ir.Value]bool{}
		c.Intercept = func(v *ir.Value) bool {
			if loads := invariantLoads(v); len(loads) > 0 {
				for i, variable := range v.Results {
					c.Replace(variable, c.Of(v.Args[i]))
				}
				c.List(v.Body[:slices.Index(v.Body, loads[len(loads)-1])+1])
				for _, load := range loads {
					hoisted[load] = true
				}
			}
			return hoisted[v] || c.Dead()
		}
	})
}

// invariantLoads lists, if v is a loop, the loads that HoistLoads takes out of it.
func invariantLoads(loop *ir.Value) (loads []*ir.Value) {
	if loop.Op != ir.Loop {
		return nil
	}
	changes := map[*ir.Value]bool{}
	for _, variable := range loop.Results {
		changes[variable] = true
	}
	for _, v := range loop.Body {
		if !v.Op.Pure() && v.Op != ir.Load && v.Op != ir.Check && !leaves(v) {
			break
		}
		changes[v] = slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return changes[arg] }) || v.Op == ir.Load && mayChange(loop, v.Buffer)
		if v.Op == ir.Load && !changes[v] {
			loads = append(loads, v)
		}
	}
	return loads
}

// leaves reports whether v, which stands right in a loop, does nothing but jump out of it on a condition.
func leaves(v *ir.Value) bool {
	return v.Op == ir.If && len(v.Body) == 1 && v.Body[0].Op == ir.Jump && v.Body[0].Target.Op == ir.Block
}

// mayChange reports whether a buffer can differ from trip to trip. Two arguments may be the
// same data gear, and an atomic may be how a kernel waits for another index's store.
func mayChange(loop *ir.Value, b *ir.Buffer) bool {
	return ir.Contains(loop.Body, func(w *ir.Value) bool {
		return w.Op == ir.Atomic || w.Op.Writes() && (w.Buffer == b || b.Space == ir.Global && w.Buffer.Space == ir.Global && w.Buffer.Elem == b.Elem)
	})
}
