package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lanes"
)

// A walk is a short loop that counts its way through an array, as in the product of a matrix
// and a vector. If each lane has a row of its own, one trip would gather an element from each
// row, while several at once load a piece of each, which the back end transposes. If the lanes
// are side by side, several trips share their tests, which cost more than their work.
type walk struct {
	loop, counter, end *ir.Value
	trip               []*ir.Value // the body, less its test and its jump
	next               []*ir.Value // the variables of the following trip
	inside             map[*ir.Value]bool
}

const (
	// tripsAtOnce makes a piece of 32 bytes from 32-bit elements.
	tripsAtOnce = 8
	// maxTrip is the most instructions of a trip whose time is still that of its gathers.
	maxTrip = 64
	// maxStreamingTrip is the most of one whose time is that of its tests.
	maxStreamingTrip = 24
	// Lanes that are this many bytes apart gain nothing from being shuffled out of whole vectors.
	farApart = 64
)

// unrollWalks returns the span with each walk done tripsAtOnce at a time while that many are
// left, and reports whether it had any.
func (s span) unrollWalks(k *ir.Kernel, sizes gangSizes) (span, bool) {
	shapes, walks := s.shapes(sizes.general, sizes.general), map[*ir.Value]*walk{}
	for v := range ir.All(s.body) {
		// A gang of several registers already shares its tests among them.
		if w := findWalk(v, shapes); w != nil && (w.gathers(shapes) || sizes.full == sizes.general && w.streams(shapes)) {
			walks[v] = w
		}
	}
	if len(walks) == 0 {
		return s, false
	}
	part := *k
	part.Body = s.body
	unrolled := simplify(&part, func(c *ir.Copier) {
		c.Intercept = func(v *ir.Value) bool {
			if w := walks[v]; w != nil {
				w.build(c)
			}
			return walks[v] != nil
		}
	})
	// The loads of a piece can be joined only when no check stands between them.
	s.body = simplify(unrolled, mergeChecks(unrolled)).Body
	return s, true
}

func findWalk(loop *ir.Value, shapes lanes.Shapes) *walk {
	const header = 3 // less := counter < end; if !less { leave }
	if loop.Op != ir.Loop || len(loop.Body) <= header || size(loop.Body) > maxTrip {
		return nil
	}
	less, not, exit, again := loop.Body[0], loop.Body[1], loop.Body[2], loop.Body[len(loop.Body)-1]
	if less.Op != ir.Lt || not.Op != ir.Not || not.Args[0] != less || !leaves(exit) || exit.Args[0] != not || again.Target != loop {
		return nil
	}
	w := &walk{loop, less.Args[0], less.Args[1], loop.Body[header : len(loop.Body)-1], again.Args, map[*ir.Value]bool{}}
	for v := range ir.All([]*ir.Value{loop}) {
		for _, defined := range append([]*ir.Value{v}, v.Results...) {
			w.inside[defined] = true
		}
	}
	at := slices.Index(loop.Results, w.counter)
	if at < 0 || w.counter.Type != ir.I64 || !w.counter.Known.Within(modest) || w.inside[w.end] || !shapes[w.counter].Uniform() {
		return nil
	}
	if step := w.next[at]; step.Op != ir.Add || step.Args[0] != w.counter || step.Args[1].Op != ir.Const || step.Args[1].Imm != 1 {
		return nil
	}
	if slices.ContainsFunc(w.trip, func(v *ir.Value) bool { return !v.Defines() && fenced(v) }) {
		return nil
	}
	return w
}

// gathers reports whether a load's lanes are far apart, and move on by one element a trip.
func (w *walk) gathers(shapes lanes.Shapes) bool {
	return slices.ContainsFunc(w.trip, func(v *ir.Value) bool {
		if v.Op != ir.Load || v.Buffer.Space != ir.Global || v.Type.Size() < 4 || mayChange(w.loop, v.Buffer) {
			return false
		}
		shape, offset := shapes[v.Args[0]], v.Args[0].Linear()
		moves := func(t ir.Term) bool { return t.Value != w.counter && w.changes(t.Value) }
		return offset.Factor(w.counter) == v.Type.Size() && !slices.ContainsFunc(offset.Terms, moves) &&
			(shape.Varying || shape.Offsets() != nil && shape.Offsets()[1] >= farApart)
	})
}

// streams reports whether a trip does little more than load whole vectors from a data gear.
func (w *walk) streams(shapes lanes.Shapes) bool {
	return size(w.trip) <= maxStreamingTrip && slices.ContainsFunc(w.trip, func(v *ir.Value) bool {
		return v.Op == ir.Load && v.Buffer.Space == ir.Global && shapes[v.Args[0]].Offsets() != nil
	})
}

// changes reports whether v may differ from trip to trip.
func (w *walk) changes(v *ir.Value) bool {
	return w.inside[v] && (!v.Op.Pure() || slices.ContainsFunc(v.Args, w.changes))
}

// checkEarly makes the checks that follow from the counter alone, so that mergeChecks gathers
// those of all the trips ahead of the first load.
func (w *walk) checkEarly(b *ir.Builder, outside func(*ir.Value) *ir.Value, counter *ir.Value) {
	built := map[*ir.Value]*ir.Value{w.counter: counter}
	for _, v := range w.trip {
		var args []*ir.Value
		for _, arg := range v.Args {
			if built[arg] == nil && !w.inside[arg] {
				built[arg] = outside(arg)
			}
			args = append(args, built[arg])
		}
		switch {
		case slices.Contains(args, nil):
		case v.Op == ir.Check:
			b.Check(args[0], v.Site, args[1], args[2])
		case v.Op.Pure():
			built[v] = b.Apply(v.Op, v.Type, args...)
		}
	}
}

// build makes the unrolled loop, and then the loop as it was for the trips that are left.
func (w *walk) build(c *ir.Copier) {
	of := func(values []*ir.Value) (copies []*ir.Value) {
		for _, v := range values {
			copies = append(copies, c.Of(v))
		}
		return copies
	}
	var known []ir.Known
	for _, variable := range w.loop.Results {
		known = append(known, variable.Known)
	}
	rest, left := c.Open(), make([][]*ir.Value, len(known))
	c.Loop(of(w.loop.Args), known, func(loop *ir.Value) {
		variables := loop.Results
		counter := variables[slices.Index(w.loop.Results, w.counter)]
		c.If(c.Not(c.Compare(ir.Lt, c.With(ir.Add, counter, tripsAtOnce-1), c.Of(w.end))), func() {
			for i, v := range variables {
				left[i] = append(left[i], v)
			}
			c.Jump(rest)
		})
		w.checkEarly(c.Builder, c.Of, counter)
		for range tripsAtOnce {
			for i, v := range variables {
				c.Replace(w.loop.Results[i], v)
			}
			c.Replace(w.loop.Body[0], boolean(c.Builder, true))
			c.Replace(w.loop.Body[1], boolean(c.Builder, false))
			c.List(w.trip)
			variables = of(w.next)
		}
		c.Repeat(loop, variables)
	})
	if first := c.Close(rest, left); !c.Dead() {
		c.CopyLoop(w.loop, first)
	}
}
