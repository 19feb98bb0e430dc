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
	opener, closer ref // guarded as the order is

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

// commutesOn names each data gear once, and by the Meta that the gear will hold it by.
func (g Gear) commutesOn() []*Meta {
	on := g.code.commutesOn()
	if !slices.ContainsFunc(on, (*Meta).IsView) {
		return on
	}
	args := make([]Arg, len(on), len(on)+len(g.args))
	for i, m := range on {
		args[i].Meta = m
	}
	unifyViews(append(args, g.args...))
	on = nil
	for _, a := range args {
		if !slices.Contains(on, a.Meta) {
			on = append(on, a.Meta)
		}
	}
	return on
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
	c.commutes, c.viewed = true, m.IsView()
	c.hold(m, Out)
	return c
}

// goCommuting is goNow for a gear that commutes. Nothing comes between it and its brackets.
func (s *Scope) goCommuting(gear Gear) Task {
	g, on := s.graph, gear.commutesOn()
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
	left, on := &call.runner.left, g.commutesOn()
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

// A membership is a gear's place in a group, until its closer has been linked.
type membership struct {
	on     *Meta
	member ref
	group  *group
}

// commute reports whether it has dealt with an access. If not, that is an ordinary one.
// latest is the data's last group, and last its writer, if no access has come since.
// It is always right for a gear to stay out of a group, and its closer then does nothing.
func (l *linker) commute(c *Context, m *Meta, latest **group, last ref) bool {
	g := *latest
	joinable := g != nil && last.c != nil && (last == g.opener || last == g.closer)
	switch c.role {
	case openerRole:
		if !joinable {
			*latest = &group{opener: c.ref()}
		}
		return joinable
	case closerRole:
		i := slices.IndexFunc(l.joined, func(j membership) bool { return j.on == m })
		if i < 0 {
			return true
		}
		if l.after(c, l.joined[i].member, Access{Meta: m}); joinable && g == l.joined[i].group {
			g.closer = c.ref()
		}
		l.joined = slices.Delete(l.joined, i, i+1)
		return false
	}
	t := &c.detail.turns
	if !joinable || !slices.Contains(t.on, m) {
		return false
	}
	l.after(c, g.opener, Access{Meta: m})
	t.groups, l.joined = append(t.groups, g), append(l.joined, membership{m, c.ref(), g})
	return true
}

// commuteOnWhole is commute for all of a data gear. A first writer goes first.
func (l *linker) commuteOnWhole(c *Context, m *Meta, o *order) bool {
	switch {
	case o.unwritten:
		return c.role != gearRole
	case len(o.readers) > 0:
		return l.commute(c, m, &o.group, ref{})
	}
	return l.commute(c, m, &o.group, o.writer)
}

// commuteOnPart is commute for a view, given the boxes that overlap its own.
func (l *linker) commuteOnPart(c *Context, m *Meta, own *part, overlapping []*plot[part]) bool {
	last := own.writer
	for _, p := range overlapping {
		if readers := p.value.readers; p.value.writer.time > last.time || len(readers) > 0 && readers[len(readers)-1].time > last.time {
			last.ref = ref{}
		}
	}
	return l.commute(c, m, &own.group, last.ref)
}

// takeTurns reports whether a Context that awaits no edge may start. If not, it
// is made ready again when it may.
func (c *Context) takeTurns() bool {
	if c.role != gearRole || c.detail.turns.taken || c.turnsAreDirected() {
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
