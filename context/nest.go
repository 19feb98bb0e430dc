package context

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
)

// offspring is what a body leaves behind. Nothing in it starts before the body
// has returned, so children are linked in one batch, with no lock.
type offspring struct {
	children     []*Context
	orders       []explicitOrder // by child
	continuation *Context
	created      []*Meta
	allocated    []*Meta // the arrays among those that have no claim
}

type explicitOrder struct{ first, then *Context }

func (o *offspring) empty() bool {
	return len(o.children) == 0 && o.continuation == nil && len(o.created) == 0
}

func (o *offspring) reset() {
	clear(o.created)
	clear(o.allocated)
	o.allocated = o.allocated[:0]
	o.children, o.orders, o.created, o.continuation = o.children[:0], o.orders[:0], o.created[:0], nil
}

// nest is a Runner's equipment for children.
type nest struct {
	spare          []*Context
	nextID, lastID uint64
	linker         linker
	// A gear's children are ordered among themselves, apart from the Metas'
	// own orders, in which the gear stands for them all.
	metas   []*Meta
	orders  []*order // by the index in metas; those past its end are spare
	orderAt map[*Meta]int
}

// childIDs hands out ids in blocks, above those of any outside spawn.
var childIDs atomic.Uint64

func (n *nest) obtain(call *Call, as role) *Context {
	parent := call.running().holder()
	c := pop(&n.spare)
	if c == nil {
		c = newContext()
	}
	if n.nextID == n.lastID {
		const block = 1 << 16
		n.lastID = 1<<62 + childIDs.Add(block)
		n.nextID = n.lastID - block
	}
	n.nextID++
	c.reset(n.nextID, parent.scope, as)
	c.parent, c.top = parent, parent.root()
	return c
}

func (n *nest) recycle(c *Context) {
	c.clear()
	if len(n.spare) < 4*BatchSize {
		n.spare = append(n.spare, c)
	}
}

func (n *nest) orderOf(m *Meta) *order {
	m = m.root()
	if n.orderAt != nil {
		if i, ok := n.orderAt[m]; ok {
			return n.orders[i]
		}
	} else if i := slices.Index(n.metas, m); i >= 0 {
		return n.orders[i]
	}
	i := len(n.metas)
	n.metas = append(n.metas, m)
	if i == len(n.orders) {
		n.orders = append(n.orders, new(order))
	}
	if i == fewAccesses {
		n.orderAt = map[*Meta]int{}
	}
	for at := len(n.orderAt); n.orderAt != nil && at <= i; at++ {
		n.orderAt[n.metas[at]] = at
	}
	o := n.orders[i]
	*o = order{readers: o.readers[:0], unwritten: m.failure.Load() == unwritten}
	return o
}

// link gives the children their edges, and returns an error if some could
// never run.
func (n *nest) link(o *offspring) error {
	l, orders := &n.linker, o.orders
	for _, c := range o.children {
		l.begin(c)
		for ; len(orders) > 0 && orders[0].then == c; orders = orders[1:] {
			l.after(c, orders[0].first.ref(), Access{})
		}
		for _, a := range c.accesses {
			l.access(c, a, n.orderOf(a.Meta))
		}
		l.end(c)
		l.parking.settle(c)
	}
	var err error
	if i := slices.IndexFunc(o.children, func(c *Context) bool { return c.blockers > 0 }); i >= 0 {
		err = diagnose([]*Context{o.children[i]}, n.orderOf).err()
		*l = linker{}
	}
	clear(n.metas)
	n.metas, n.orderAt = n.metas[:0], nil
	n.orders = n.orders[:min(len(n.orders), BatchSize)]
	return err
}

// conclude starts what a gear left behind, or drops it if the gear failed.
func (r *Runner) conclude(c *Context, o *offspring, f *Failure) {
	free := o.independent()
	if f == nil && !free {
		if err := r.nest.link(o); err != nil {
			f = c.failure(err, nil)
		}
	}
	if r.watch.on {
		r.finished(c, f, f != c.scope.cancelledWith.Load())
	}
	if f != nil {
		for _, m := range o.created {
			m.fail(f)
		}
		c.Fail(f, f != c.scope.cancelledWith.Load(), nil)
		clear(o.children)
		clear(o.orders)
	}
	if f != nil || len(o.children) == 0 && o.continuation == nil {
		o.reset()
		r.End(c)
		return
	}
	if c.private {
		c.scope.publish() // free workers watch only a gear's body
	}
	// No child can end before this returns, as they go no further than r.
	holder, waits := c.holder(), len(o.children)
	if c != holder || waits == 0 {
		waits++ // for c itself
	}
	holder.continuation = o.continuation
	holder.pending.Publish(int32(waits))
	if free {
		for _, child := range slices.Backward(o.children) {
			r.ready(child)
		}
	} else {
		r.nest.linker.finish(r)
	}
	switch {
	case c != holder:
		r.end(c)
	case len(o.children) == 0:
		r.childEnded(c)
	}
	if o.reset(); len(r.chores) > 0 {
		r.drain()
	}
}

// independent reports whether the children are few and plainly need no edges, as
// is usual in recursion.
func (o *offspring) independent() bool {
	const few = 4
	if len(o.children) > few || len(o.orders) > 0 {
		return false
	}
	for i, c := range o.children {
		if c.viewed {
			return false
		}
		for _, a := range c.accesses {
			if !a.Mode.Writes() && a.Meta.failure.Load() == unwritten {
				return false
			}
			for _, earlier := range o.children[:i] {
				if mode := earlier.declared(a.Meta); mode != 0 && (mode | a.Mode).Writes() {
					return false
				}
			}
		}
	}
	return true
}

// adopt makes the running gear the creator of m.
func (call *Call) adopt(m *Meta) {
	c := call.running()
	m.creator = c.holder().identity(c.Loop() == nil)
	call.runner.left.created = append(call.runner.left.created, m)
}

// descendant makes a child or continuation, and checks that it asks for no
// more than its parent has.
func (call *Call) descendant(g Gear, as role) *Context {
	c := call.runner.nest.obtain(call, as)
	g.code = g.orNoCode()
	c.fill(g)
	for _, a := range c.accesses {
		held := c.parent.declared(a.Meta)
		if held == 0 && call.gear.owns(a.Meta) {
			held = InOut
		} else if held == 0 {
			held = c.parent.declaredAround(a.Meta)
		}
		switch {
		case held == 0:
			call.abort(fmt.Errorf("%w: it passes %v to %v, but neither holds nor created it", ErrUndeclared, a.Meta, c))
		case a.Mode.Writes() && !held.Writes():
			call.abort(fmt.Errorf("%w: it lets %v write %v, which it holds only as an input", ErrUndeclared, c, a.Meta))
		}
	}
	for _, t := range g.after() {
		call.orderAfter(c, t)
	}
	return c
}

func (call *Call) orderAfter(c *Context, t Task) {
	if t.graph == nil {
		return
	}
	c.noteAfter(t)
	i, found := slices.BinarySearchFunc(call.runner.left.children, t.id, func(c *Context, id uint64) int { return cmp.Compare(c.id, id) })
	switch {
	case t.graph != c.scope.graph || t.parent != c.parent.id || !found && call.gear.Loop() != nil:
		call.abort(fmt.Errorf("%w: %v comes After a task that is not its sibling", ErrInvalid, c))
	case found && c.role == gearRole:
		call.runner.left.orders = append(call.runner.left.orders, explicitOrder{call.runner.left.children[i], c})
	}
	// Any other sibling ends before c can start.
}

// Go spawns a child: par goto.
func (call *Call) Go(g Gear) Task {
	if g.orNoCode().reduces() {
		return call.Origin().reduce(g)
	}
	if len(g.orNoCode().commutesOn()) > 0 {
		return call.commutingChild(g)
	}
	c := call.descendant(g, gearRole)
	call.runner.left.children = append(call.runner.left.children, c)
	return Task{graph: c.scope.graph, parent: c.parent.id, id: c.id}
}

// Goto names the continuation.
func (call *Call) Goto(g Gear) {
	switch {
	case call.running().Loop() != nil:
		call.abort(fmt.Errorf("%w: Goto in a gear with an iterator, whose body runs once for each chunk; spawn the iterator as a child and continue from its parent", ErrInvalid))
	case call.runner.left.continuation != nil:
		call.abort(fmt.Errorf("%w: Goto is called twice", ErrInvalid))
	case g.orNoCode().reduces():
		g = g.inParent(true)
	}
	call.runner.left.continuation = call.descendant(g, continuationRole)
	call.runner.left.continuation.gotos = min(call.gear.gotos+1, manyGotos)
}

// Release ends a data gear that the gear created, after the children spawned
// so far.
func (call *Call) Release(m *Meta) {
	if !call.running().owns(m) {
		call.abort(fmt.Errorf("%w: it releases %v, which it did not create", ErrUndeclared, m))
	}
	if m.IsView() {
		return
	}
	c := call.runner.nest.obtain(call, releaseRole)
	c.hold(m, Out)
	call.runner.left.children = append(call.runner.left.children, c)
}
