package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lanes"
)

// edges finds the tests and clamps of a span that come out the same for all the
// lanes of most gangs. A gang confirms that with a few scalar comparisons before
// it starts, and then needs no masks or gathers for them. A wrong guess costs only
// speed.
type edges struct {
	span
	lanes   int64
	shapes  lanes.Shapes // varying is anything that is not known before the body runs
	inside  map[*ir.Value]bool
	checked map[*ir.Value]bool // the outcomes that checks need
	guesses []*guess
	guessed map[*ir.Value]*guess
	steps   map[*ir.Value]step
}

// relation is how the subject of a guess stands to its bound in every lane.
type relation uint8

const (
	less relation = iota
	atMost
	atLeast
	greater
	inRange // at least zero, and less
	unequal
	alike // the value, a comparison, is the same in all lanes
)

// guess says that value is outcome: an operand of it, or a bool.
type guess struct {
	value, subject, bound *ir.Value
	relation
	outcome bool
	settled bool // interior has dealt with it
}

// step is how much a value grows from one index to the next.
type step struct {
	by    int64
	known bool
}

func findEdges(s span, sizes gangSizes) *edges {
	e := &edges{
		span: s, lanes: sizes.full, shapes: lanes.Shapes{s.variable: lanes.Counting(multiples(sizes.alignment, s.end.Known.Hi), sizes.full)},
		inside: map[*ir.Value]bool{}, checked: map[*ir.Value]bool{}, guessed: map[*ir.Value]*guess{}, steps: map[*ir.Value]step{},
	}
	for v := range ir.All(s.body) {
		if v.Op == ir.Check && v.Args[0].Op == ir.Not {
			e.checked[v.Args[0].Args[0]] = false
		} else if v.Op == ir.Check {
			e.checked[v.Args[0]] = true
		}
	}
	for v := range ir.All(s.body) {
		for _, defined := range append([]*ir.Value{v}, v.Results...) {
			e.inside[defined], e.shapes[defined] = true, lanes.Shape{Varying: true}
		}
		if guarded := (v.Op == ir.Div || v.Op == ir.Rem) && v.Type.Integer() && v.Args[1].Op != ir.Const; !v.Op.Pure() || guarded {
			continue
		}
		e.shapes[v] = e.shapes.Infer(v)
		if g := e.guess(v); g != nil {
			e.guesses, e.guessed[v], e.shapes[v] = append(e.guesses, g), g, lanes.Shape{}
			if v.Type != ir.Bool {
				e.shapes[v] = e.shapes[g.subject]
			}
		}
	}
	return e
}

func (e *edges) guess(v *ir.Value) *guess {
	if len(v.Args) != 2 || v.Args[0].Type != ir.I64 || !e.shapes[v].Varying {
		return nil
	}
	g, reversed := &guess{value: v, subject: v.Args[0], bound: v.Args[1]}, e.shapes[v.Args[0]].Uniform()
	if reversed {
		g.subject, g.bound = g.bound, g.subject
	}
	if e.shapes[g.subject].Offsets() == nil || !e.shapes[g.bound].Uniform() {
		return nil
	}
	holds, checked := e.checked[v]
	switch {
	case v.Op == ir.Min:
		g.relation = atMost
	case v.Op == ir.Max:
		g.relation = atLeast
	case v.Op == ir.Eq && !holds:
		g.relation = unequal
	case v.Op == ir.Below && !reversed && g.bound.Known.Lo >= 0 && holds == checked:
		g.relation, g.outcome = inRange, true
	case v.Op != ir.Lt:
		return nil
	case !checked && !reversed && e.isLength(g.bound):
		g.relation, g.outcome = less, true
	case !checked:
		g.relation = alike
	case holds && reversed:
		g.relation, g.outcome = greater, true
	case holds:
		g.relation, g.outcome = less, true
	case reversed:
		g.relation = atMost
	default:
		g.relation = atLeast
	}
	return g
}

// isLength reports whether v is the length of an array that the span uses, or of its end part.
// Most indices that are compared with that are below it.
func (e *edges) isLength(v *ir.Value) bool {
	return ir.Contains(e.body, func(access *ir.Value) bool {
		return access.Buffer != nil && len(access.Buffer.Dims) > 0 && v.Linear().Factor(access.Buffer.Dims[0]) == 1
	})
}

// worthwhile reports whether the guesses pay for a second copy of a phase. Checks
// are cheap without them, and a test against a constant fails for a whole gang of few.
func (e *edges) worthwhile() bool {
	return slices.ContainsFunc(e.guesses, func(g *guess) bool {
		_, checked := e.checked[g.value]
		return !checked && (g.bound.Op != ir.Const || len(g.subject.Linear().Terms) > 1)
	})
}

// at returns a function that builds a value, as guessed, for the index or thread x.
func (e *edges) at(c *ir.Copier, x *ir.Value) (build func(*ir.Value) *ir.Value) {
	built := map[*ir.Value]*ir.Value{e.variable: x}
	build = func(v *ir.Value) *ir.Value {
		switch g := e.guessed[v]; {
		case built[v] != nil:
		case !e.inside[v]:
			built[v] = c.Of(v)
		case g != nil && v.Type != ir.Bool:
			built[v] = build(g.subject)
		case g != nil && g.relation != alike:
			built[v] = boolean(c.Builder, g.outcome)
		default:
			args := make([]*ir.Value, len(v.Args))
			for i, arg := range v.Args {
				args[i] = build(arg)
			}
			built[v] = c.Apply(v.Op, v.Type, args...)
		}
		return built[v]
	}
	return build
}

func boolean(b *ir.Builder, holds bool) *ir.Value {
	if holds {
		return b.Const(ir.Bool, 1)
	}
	return b.Const(ir.Bool, 0)
}

func (e *edges) step(v *ir.Value) step {
	s, ok := e.steps[v]
	switch g := e.guessed[v]; {
	case ok:
	case v == e.variable:
		s = step{1, true}
	case !e.inside[v]:
		s = step{0, true}
	case e.shapes[v].Varying:
	case g != nil && v.Type != ir.Bool:
		s = e.step(g.subject)
	case v.Type == ir.I64 && v.Op == ir.Add:
		x, y := e.step(v.Args[0]), e.step(v.Args[1])
		s = step{x.by + y.by, x.known && y.known}
	default:
		s.known = !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return e.step(arg) != step{0, true} })
	}
	e.steps[v] = s
	return s
}

// modest is a range in which a few sums cannot wrap around.
var modest = ir.Between(-1<<60, 1<<60)

// interior settles, once for the span, the guesses whose subject is the variable
// plus something fixed, and the checks that do not depend on the variable. They
// hold for a gang that starts from first up to limit, which is also within the span.
func (e *edges) interior(c *ir.Copier) (first, limit *ir.Value) {
	origin, first, end := e.at(c, c.Int(0)), e.first, e.end
	for _, g := range e.guesses {
		if e.step(g.subject) != (step{1, true}) || e.step(g.bound) != (step{0, true}) || g.relation >= unequal ||
			!c.Known(origin(g.subject)).Within(modest) || !c.Known(origin(g.bound)).Within(modest) {
			continue
		}
		g.settled = true
		edge := c.Binary(ir.Sub, origin(g.bound), origin(g.subject))
		if g.relation == atMost || g.relation == greater {
			edge = c.With(ir.Add, edge, 1)
		}
		if g.relation == atLeast || g.relation == greater {
			first = c.Binary(ir.Max, first, edge)
			continue
		}
		if end = c.Binary(ir.Min, end, edge); g.relation == inRange {
			first = c.Binary(ir.Max, first, c.Binary(ir.Sub, c.Int(0), origin(g.subject)))
		}
	}
	for _, v := range ir.Certain(e.body) {
		if v.Op == ir.Check && e.inside[v.Args[0]] && e.step(v.Args[0]) == (step{0, true}) {
			end = c.Select(origin(v.Args[0]), end, c.Int(0))
			e.guesses = append(e.guesses, &guess{value: v.Args[0], outcome: true, settled: true})
		}
	}
	return first, c.With(ir.Sub, end, e.lanes-1)
}

// confirm builds the tests that are left, for the gang that starts at x. It
// returns what stands for each value that was guessed.
func (e *edges) confirm(c *ir.Copier, x *ir.Value, require func(*ir.Value)) map[*ir.Value]*ir.Value {
	build, outcomes := e.at(c, x), map[*ir.Value]*ir.Value{}
	// Indices tend to rise, and the test of a later one then proves those before it.
	for _, g := range slices.Backward(e.guesses) {
		switch {
		case g.value.Type != ir.Bool:
			outcomes[g.value] = g.subject
		case g.relation == alike:
			outcomes[g.value] = build(g.value)
		default:
			outcomes[g.value] = boolean(c.Builder, g.outcome)
		}
		if !g.settled {
			offsets, subject := e.shapes[g.subject].Offsets(), build(g.subject)
			g.test(c.Builder, c.With(ir.Add, subject, slices.Min(offsets)), c.With(ir.Add, subject, slices.Max(offsets)), build(g.bound), require)
		}
	}
	return outcomes
}

// test confirms the guess for subjects from lo to hi.
func (g *guess) test(b *ir.Builder, lo, hi, bound *ir.Value, require func(*ir.Value)) {
	switch g.relation {
	case inRange:
		require(b.Compare(ir.Below, lo, bound))
		require(b.Compare(ir.Below, hi, bound))
		return
	case unequal:
		require(b.Compare(ir.Below, b.Binary(ir.Sub, hi, lo), b.Binary(ir.Sub, bound, lo)))
		return
	}
	require(b.Compare(ir.Lt, lo, hi))
	switch {
	case g.relation == less:
		require(b.Compare(ir.Lt, hi, bound))
	case g.relation == atMost:
		require(b.Compare(ir.Le, hi, bound))
	case g.relation == atLeast:
		require(b.Compare(ir.Le, bound, lo))
	case g.relation == greater:
		require(b.Compare(ir.Lt, bound, lo))
	case g.value.Args[0] == g.subject:
		require(b.Compare(ir.Eq, b.Compare(ir.Lt, lo, bound), b.Compare(ir.Lt, hi, bound)))
	default:
		require(b.Compare(ir.Eq, b.Compare(ir.Lt, bound, lo), b.Compare(ir.Lt, bound, hi)))
	}
}
