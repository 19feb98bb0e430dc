package opt

import (
	"cmp"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// maxSpread keeps the indices between two that are in range from wrapping around.
const maxSpread = 1 << 40

// fenced reports whether an index check must stay behind v: either v may skip
// it, or v may fail for a reason that explains more.
func fenced(v *ir.Value) bool {
	return ir.Escapes(v) || ir.Contains([]*ir.Value{v}, func(w *ir.Value) bool {
		return w.Op == ir.Fail || w.Op == ir.Loop || w.Op == ir.Check && !w.Site.Index
	})
}

// mergeChecks replaces the checks of base+c against one length, for several
// constants c, by those of the least and the greatest, in the place of the first.
// Failing early is harmless, since a failed gear's outputs are never read.
func mergeChecks(k *ir.Kernel) func(*ir.Copier) {
	return func(c *ir.Copier) {
		groups := map[*ir.Value]*[]*ir.Value{}
		ir.Rewrite(k.Body, func(list []*ir.Value) []*ir.Value {
			groupChecks(c.Builder, list, groups)
			return list
		})
		byOffset := func(x, y *ir.Value) int { return cmp.Compare(x.Args[1].Linear().Const, y.Args[1].Linear().Const) }
		c.Intercept = func(v *ir.Value) bool {
			group := groups[v]
			if group == nil || len(*group) == 1 {
				return false
			}
			if v == (*group)[0] {
				for _, end := range []*ir.Value{slices.MinFunc(*group, byOffset), slices.MaxFunc(*group, byOffset)} {
					base, offset := c.Split(end.Args[1])
					i, n := c.With(ir.Add, c.Of(base), offset), c.Of(end.Args[2])
					c.Check(c.Compare(ir.Below, i, n), end.Site, i, n)
				}
			}
			c.Assume(c.Of(v.Args[0]), true)
			return true
		}
	}
}

func groupChecks(b *ir.Builder, list []*ir.Value, groups map[*ir.Value]*[]*ir.Value) {
	open := map[[2]*ir.Value]*[]*ir.Value{}
	for _, v := range list {
		if v.Op != ir.Check || !v.Site.Index {
			if !v.Defines() && fenced(v) {
				clear(open)
			}
			continue
		}
		if base, offset := b.Split(v.Args[1]); offset > -maxSpread && offset < maxSpread {
			key := [2]*ir.Value{base, v.Args[2]}
			if open[key] == nil {
				open[key] = new([]*ir.Value)
			}
			*open[key] = append(*open[key], v)
			groups[v] = open[key]
		}
	}
}
