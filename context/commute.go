package context

import (
	"fmt"
	"slices"
)

// Consecutive gears that commute on a data gear form a group. They have no edges
// among them, and take turns instead.
//
// Each is spawned between two Contexts that do nothing, and that are writers to
// everything else. The first member's opener comes after the earlier accesses, and all
// members after that. Each closer comes after its member and the closer before, so the
// last stands for the group, and nothing that reads an order needs to know of groups.
type group struct {
	// Guarded as the order is.
	opener, closer ref
	member         ref // the one that is yet to get its closer

	// Guarded by Graph.turns.
	taken   bool
	waiting []*Context
}

// turns is the part of a gear's detail about its groups.
type turns struct {
	on     []*Meta
	groups []*group
	taken  bool
}

func (code *Code) commutesOn() []*Meta {
	if code.Rare == nil {
		return nil
	}
	return code.Rare.Commutes
}

// commute checks a gear that has been filled.
func (c *Context) commute(on []*Meta) {
	for _, m := range on {
		if c.declared(m)&InOut != InOut {
			c.refuse(fmt.Errorf("%w: it commutes on %v, which it does not hold as InOut", ErrInvalid, m))
			return
		}
	}
	c.commutes, c.detail.turns.on = true, on
}

func (c *Context) bracket(m *Meta) *Context {
	c.commutes = true
	c.hold(m, Out)
	return c
}

// goCommuting is goNow for a gear that commutes. Nothing comes between it and its brackets.
func (s *Scope) goCommuting(gear Gear) Task {
	g, on := s.graph, gear.code.commutesOn()
	w := g.newWaiter()
	r := &w.runner
	g.reserve(r, s, uint64(1+2*len(on)))
	brackets := func(as role) {
		for _, m := range on {
			g.link(g.obtain(r, s, as).bracket(m), nil)
		}
	}
	brackets(openerRole)
	c := g.obtain(r, s, gearRole)
	t := Task{graph: g, id: c.id}
	c.fill(gear)
	c.commute(on)
	g.link(c, gear.after())
	brackets(closerRole)
	g.endLinking(r)
	w.done()
	return t
}

// commutingChild is the same for a child.
func (call *Call) commutingChild(g Gear) Task {
	left, on := &call.runner.left, g.code.commutesOn()
	brackets := func(as role) {
		for _, m := range on {
			left.children = append(left.children, call.runner.nest.obtain(call, as).bracket(m))
		}
	}
	brackets(openerRole)
	c := call.descendant(g, gearRole)
	c.commute(on)
	left.children = append(left.children, c)
	brackets(closerRole)
	return Task{graph: c.scope.graph, parent: c.parent.id, id: c.id}
}

// commute reports whether it has dealt with an access. If not, that is an ordinary one.
// It is always right for a gear to stay out of a group, and its closer then does nothing.
func (l *linker) commute(c *Context, m *Meta, o *order) bool {
	g := o.group
	joinable := g != nil && len(o.readers) == 0 && (o.writer == g.opener || o.writer == g.closer && g.closer.c != nil)
	switch c.role {
	case openerRole:
		if joinable || o.unwritten { // a first writer goes first
			return true
		}
		o.group = &group{opener: c.ref()}
	case closerRole:
		if !joinable || g.member.c == nil {
			return true
		}
		l.after(c, g.member, Access{Meta: m})
		g.closer, g.member = c.ref(), ref{}
	default:
		if t := &c.detail.turns; joinable && slices.Contains(t.on, m) {
			l.after(c, g.opener, Access{Meta: m})
			g.member, t.groups = c.ref(), append(t.groups, g)
			return true
		}
	}
	return false
}

// takeTurns reports whether a Context that awaits no edge may start. If not, it
// is made ready again when it may.
func (c *Context) takeTurns() bool {
	if c.role != gearRole || c.detail.turns.taken {
		return true
	}
	mu := &c.scope.graph.turns
	mu.Lock()
	defer mu.Unlock()
	return c.tryTurns()
}

// tryTurns takes all or none, so that no two gears wait for each other.
func (c *Context) tryTurns() bool {
	t := &c.detail.turns
	for _, g := range t.groups {
		if g.taken {
			g.waiting = append(g.waiting, c)
			return false
		}
	}
	for _, g := range t.groups {
		g.taken = true
	}
	t.taken = true
	return true
}

// passTurns is called when c has ended.
func (r *Runner) passTurns(c *Context) {
	if c.commutes = false; c.role != gearRole {
		return
	}
	var next []*Context
	groups, mu := c.detail.turns.groups, &r.graph.turns
	mu.Lock()
	for _, g := range groups {
		g.taken = false
	}
	for _, g := range groups {
		for !g.taken && len(g.waiting) > 0 {
			first := g.waiting[0]
			if g.waiting = g.waiting[1:]; first.tryTurns() {
				next = append(next, first)
			}
		}
	}
	mu.Unlock()
	for _, successor := range next {
		r.ready(successor)
	}
}
