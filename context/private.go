package context

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/internal/release"
)

// A new scope is private: its Contexts stay out of the Graph, and run one after
// another from a queue of its own. So the small requests of a server share no lock.
//
// That is right for as long as they write only the scope's own data, and read other
// data only while it is lent: it has no unfinished writer, and the next must first
// recall it. They join the queue only while the intake is empty, so they come before
// everything there in spawn order.
//
// The scope is published, once and for all, when it does anything else, when anything
// else needs its Contexts or its data, or when its queue is long in moving while a
// worker is free. The head of the queue is then taken into the graph as a Context
// that has started, and the others are linked after it.
type private struct {
	mu   latch // guards the rest, and the scope's spawned while it is open
	open release.Bool
	// queue has first the Context whose turn it is: that one has been made ready.
	queue          []*Context
	waiting        atomic.Int32 // behind it
	nextID, lastID uint64

	firstQueue [8]*Context
}

const (
	// maxPrivate Contexts in all make a scope more than a small request.
	maxPrivate = 64
	// The intake's ids come after those of private Contexts.
	lastPrivateID = 1 << 60
)

var privateContexts = sync.Pool{New: func() any { return newContext() }}

// goPrivately reports whether it has spawned the gear. If not, s is public.
func (s *Scope) goPrivately(gear Gear) (Task, bool) {
	if !gear.code.plain() || len(gear.args) > plainArgs {
		s.publish()
		return Task{}, false
	}
	c := s.newPrivate(gearRole)
	c.fill(gear)
	id, first := s.enqueue(c)
	switch {
	case id == 0:
		return Task{}, false
	case first:
		s.graph.cpus.SubmitOne(c)
	default:
		s.graph.cpus.Notify() // a free worker keeps an eye on the queue
	}
	return Task{graph: s.graph, private: s, id: id}, true
}

// visitPrivately returns the visit's Context; or nil, and then s is public.
func (s *Scope) visitPrivately(w *waiter, m *Meta, mode Mode) *Context {
	if !s.private.open.Load() {
		return nil
	}
	c := s.newPrivate(visitRole)
	c.prepareVisit(w, m, mode)
	id, first := s.enqueue(c)
	if id == 0 {
		return nil
	}
	if first {
		c.pending.Publish(visitAdmitted)
	}
	return c
}

func (s *Scope) newPrivate(as role) *Context {
	c, _ := privateContexts.Get().(*Context)
	c.reset(0, s, as)
	c.private = true
	c.pending.Publish(0)
	return c
}

// enqueue returns c's id, and whether it is its turn. If it cannot have c, it
// publishes s and returns 0.
func (s *Scope) enqueue(c *Context) (id uint64, first bool) {
	g, p := s.graph, &s.private
	p.mu.Lock()
	if p.admits(c) && !c.borrowed() {
		p.mu.Unlock()
		g.lend(c)
		p.mu.Lock()
	}
	if !p.admits(c) || !c.borrowed() {
		p.mu.Unlock()
		c.clear()
		privateContexts.Put(c)
		s.publish()
		return 0, false
	}
	if p.lastID == 0 {
		p.lastID = g.privateIDs.Add(maxPrivate)
		p.nextID = p.lastID - maxPrivate
	}
	p.nextID++
	id, first = p.nextID, len(p.queue) == 0
	c.id, p.queue = id, append(p.queue, c)
	if c.role == gearRole {
		s.spawned.Publish(s.spawned.Load() + 1)
	}
	if !first {
		p.waiting.Add(1)
	}
	p.mu.Unlock()
	return id, first
}

// admits reports whether the end of the queue is the right place for c, as far as
// the scope's own data goes.
func (p *private) admits(c *Context) bool {
	s, n := c.scope, len(p.queue)
	switch {
	case !p.open.Load() || p.lastID != 0 && p.nextID == p.lastID || s.ending.Load() || c.viewed:
		return false
	case n == 0:
	case p.queue[n-1].role == visitRole:
		return false // no worker would see that it holds c up
	case c.role == visitRole:
		// It must wait for no gear that it does not need, and leave no trace if abandoned.
		a := c.accesses[0]
		return !a.Mode.Writes() && p.queue[n-1].declared(a.Meta).Writes()
	}
	for _, a := range c.accesses {
		switch m := a.Meta; {
		case m.scope != s:
			if a.Mode.Writes() || !m.scope.encloses(s) {
				return false
			}
		case m.readOnly:
			if a.Mode.Writes() && c.role == gearRole {
				return false
			}
		case !a.Mode.Writes() && m.failure.Load() == unwritten:
			if !slices.ContainsFunc(p.queue, func(earlier *Context) bool { return earlier.declared(m).Writes() }) {
				return false
			}
		}
	}
	return true
}

// borrowed reports whether the intake is empty, and the outer data that c reads is
// lent. In this order: linking a writer recalls its data before it leaves the backlog.
func (c *Context) borrowed() bool {
	return c.scope.graph.Backlog() == 0 &&
		!slices.ContainsFunc(c.accesses, func(a Access) bool { return a.Meta.scope != c.scope && !a.Meta.lent.Load() })
}

// lend empties the intake, and lends what it can of the outer data that c reads.
func (g *Graph) lend(c *Context) {
	w := g.newWaiter()
	defer w.done()
	g.lockLinked(&w.runner)
	for _, a := range c.accesses {
		if m := a.Meta; m.scope != c.scope {
			o := m.outerOrder()
			m.lent.Store(m.lent.Load() || !o.unwritten && !o.beingWritten())
		}
	}
	g.endLinking(&w.runner)
}

// endPrivately ends a Context that was queued, unless its scope has been published.
func (r *Runner) endPrivately(c *Context) bool {
	p := &c.scope.private
	p.mu.Lock()
	if !p.open.Load() {
		p.mu.Unlock()
		return false
	}
	p.queue = slices.Delete(p.queue, 0, 1)
	if len(p.queue) > 0 {
		p.waiting.Add(-1)
		r.ready(p.queue[0])
	}
	p.mu.Unlock()
	if c.role == gearRole {
		r.workFor(c.scope)
		r.ended++
	}
	c.clear()
	privateContexts.Put(c)
	return true
}

// beginPrivately shows free workers what may be held up by the gear that r starts.
func (r *Runner) beginPrivately(c *Context) {
	if r.serving.Load() != c.scope {
		r.serving.Store(c.scope)
		if c.scope.Queued() {
			r.graph.cpus.Notify()
		}
	}
}

// Queued reports whether s is private, with Contexts that wait for their turn.
func (s *Scope) Queued() bool { return s != nil && s.private.waiting.Load() > 0 }

// Serving returns the private scope that r has last worked for, or nil.
func (r *Runner) Serving() *Scope { return r.serving.Load() }
