package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// clamps reports whether just one term of a sum is a clamp that was guessed away.
func (e *edges) clamps(sum *ir.Value) bool {
	terms := sum.Linear().Terms
	return len(slices.DeleteFunc(slices.Clone(terms), func(t ir.Term) bool { return e.guessed[t.Value] != nil })) == len(terms)-1
}

// load builds a load for a gang at an edge. Where a term of its offset is a clamp,
// the lanes that it leaves alone load side by side, and the others all the same
// element, which is several times faster than a gather.
func (e *edges) load(c *ir.Copier, v *ir.Value, constant int64, terms []ir.Term) *ir.Value {
	at := slices.IndexFunc(terms, func(t ir.Term) bool { return e.guessed[t.Value] != nil })
	if at < 0 {
		offset := c.Int(constant)
		for _, t := range terms {
			offset = c.Binary(ir.Add, offset, c.With(ir.Mul, c.Of(t.Value), t.Factor))
		}
		return c.Load(v.Type, v.Buffer, offset, v.Site)
	}
	g, factor := e.guessed[terms[at].Value], terms[at].Factor
	others := slices.Delete(slices.Clone(terms), at, at+1)
	subject, bound := c.Of(g.subject), c.Of(g.bound)
	clamps := c.Compare(ir.Lt, subject, bound)
	if g.relation == atMost {
		clamps = c.Compare(ir.Lt, bound, subject)
	}
	done, results := c.Open(), []*ir.Value(nil)
	with := func(operand *ir.Value) {
		if !c.Dead() {
			sum := operand.Linear()
			all := slices.Clone(others)
			for _, t := range sum.Terms {
				all = append(all, ir.Term{Value: t.Value, Factor: factor * t.Factor})
			}
			results = append(results, e.load(c, v, constant+factor*sum.Const, all))
			c.Jump(done)
		}
	}
	c.If(clamps, func() { with(g.bound) })
	with(g.subject)
	return c.Close(done, [][]*ir.Value{results})[0]
}
