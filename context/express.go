package context

import "sync/atomic"

// Gears that run one at a time in spawn order need no edges. So when nothing
// that was linked is unfinished, a worker may run records straight from the
// intake, which for tiny gears is several times faster than anything parallel.
//
// Such an express run can be revoked at any moment, even while a body blocks:
// whoever next links anything first takes the running gear into the graph, as a
// Context that has already started, and links the rest after it as usual. A gear
// that does anything but return nil is taken in the same way.
type express struct {
	// running is the id of the gear whose turn it is, or 0 once revoked. The
	// worker moves it on by compare-and-swap, and so learns of a revocation.
	running atomic.Uint64
	// gears has that gear at the parity of its id. The worker fills the other
	// with the next, out of a revoker's sight.
	gears [2]*Context

	// Guarded by Graph.linking.
	open bool     // a run has begun, and its gears are not in the outlet's count
	lent *segment // the worker may still read it, so it is not cleared or reused
	// revoked is the gear that was last taken in. Its body runs for as long as lent is set.
	revoked ref
}

// Express runs up to limit gears from the intake, and returns how many. It runs
// none if the graph is not empty. As with Run, a panic passes through it.
func (r *Runner) Express(limit int) (ran int) {
	g, e := r.graph, &r.graph.express
	records, accesses, id := r.beginExpress(limit)
	if len(records) == 0 {
		return 0
	}
	r.lo, r.hi = Index{}, Index{1, 1, 1}
	c := r.expressGears[id%2]
	for {
		ran++
		if r.workFor(c.scope); c.scope.mayBeCancelled() && c.scope.cancelled() {
			g.counters.expressed.Add(-1)
			g.endExpress(r, false)
			r.finish(c, c.scope.cancellation())
			return ran
		}
		// This is callBody, whose own call would add a tenth to a tiny gear.
		r.call.gear = c
		var err error
		if r.watch.on {
			err = r.watchBody(c)
		} else {
			err = c.body(r.call)
		}
		if err != nil || r.aborted != nil || !r.left.empty() {
			f := r.outcome(c, err)
			g.endExpress(r, false)
			r.finish(c, f)
			return ran
		}
		r.call.gear = nil
		if ran == len(records) || !records[ran].mayRun(accesses) {
			break
		}
		next := r.expressGears[(id+1)%2]
		if next.board(id+1, &records[ran], accesses); !e.running.CompareAndSwap(id, id+1) {
			break
		}
		r.ended++
		c, id = next, id+1
	}
	if g.endExpress(r, true) {
		r.End(c)
	} else {
		r.ended++
	}
	return ran
}

// beginExpress returns the records of a run whose first gear, with the given id,
// has boarded; or none.
func (r *Runner) beginExpress(limit int) (records []record, accesses []Access, id uint64) {
	g, e, out := r.graph, &r.graph.express, &r.graph.outlet
	r.Settle()
	if !g.linking.TryLock() {
		return nil, nil, 0
	}
	defer g.linking.Unlock()
	n := min(limit, int(g.intake.spawned.Load()-out.linked))
	if n == 0 || !g.empty() {
		return nil, nil, 0
	}
	records, accesses = out.pending(n)
	if len(records) == 0 || !records[0].mayRun(accesses) || records[0].scope.cancelled() {
		return nil, nil, 0
	}
	id = out.linked + 1
	for i, c := range r.expressGears {
		if c == nil {
			// No ref may name it, since its id will change outside the lock.
			r.expressGears[i] = newContext()
		}
	}
	r.expressGears[id%2].board(id, &records[0], accesses)
	e.gears, e.open, e.lent, r.expressing = r.expressGears, true, out.head, true
	e.running.Store(id)
	return records, accesses, id
}

// empty reports whether all that has left the intake has ended. The caller holds
// g.linking.
func (g *Graph) empty() bool {
	w := g.wave.Load()
	return g.express.lent == nil && g.obtained == g.retired.Load() && (w == nil || !w.open.Load())
}

// Idle reports whether an express run could begin.
func (g *Graph) Idle() bool {
	if g.Backlog() == 0 || !g.linking.TryLock() {
		return false
	}
	defer g.linking.Unlock()
	return g.empty()
}

// Progress returns a count that grows as linked gears end, and whether somebody is
// linking.
func (g *Graph) Progress() (ended uint64, linking bool) {
	return g.retired.Load(), g.linking.held.Load()
}

// board fills c from a record. It borrows the segment's accesses, in which a data
// gear may stand twice.
func (c *Context) board(id uint64, rec *record, accesses []Access) {
	c.id, c.scope, c.name, c.body = id, rec.scope, rec.name, rec.body
	c.accesses = accesses[rec.from:rec.to]
}

// mayRun reports whether the data of a plain gear, whose turn has come, asks nothing
// of the linker or of Admit.
func (rec *record) mayRun(accesses []Access) bool {
	for _, a := range accesses[rec.from:rec.to] {
		if m := a.Meta; m.failure.Load() != nil || m.scope != rec.scope && !m.scope.encloses(rec.scope) || a.Mode.Writes() && (m.lent.Load() || m.readOnly) {
			return false
		}
	}
	return true
}

// alight gives back the segment's accesses, and returns them.
func (c *Context) alight() []Access {
	borrowed := c.accesses
	c.accesses = c.firstAccesses[:0]
	return borrowed
}

// endExpress ends r's run. If the last gear is done with and nobody has revoked
// the run, that is all. Otherwise the gear is now in the graph, for r to end.
func (g *Graph) endExpress(r *Runner, done bool) (inGraph bool) {
	e := &g.express
	g.linking.Lock()
	defer g.linking.Unlock()
	if inGraph = !e.open || !done; inGraph {
		g.revoke()
	} else {
		e.lent = nil
		g.pass(e.running.Load())
	}
	for i, c := range r.expressGears {
		borrowed := c.alight()
		if e.gears[i] != nil {
			c.clear()
			continue
		}
		r.expressGears[i] = nil
		for _, a := range borrowed {
			c.hold(a.Meta, a.Mode)
		}
	}
	e.lent, r.expressing = nil, false
	g.outlet.forget(nil)
	return inGraph
}

// pass moves the outlet past the gears of the run, up to the id.
func (g *Graph) pass(id uint64) {
	out := &g.outlet
	n := int(id - out.linked)
	out.linked, g.express.open = id, false
	g.counters.expressed.Add(int64(n))
	out.advance(n, g.express.lent)
	g.intake.taken.Publish(id)
}

// revoke takes the running gear of an open run into the graph. The caller holds
// g.linking.
func (g *Graph) revoke() {
	e := &g.express
	if !e.open {
		return
	}
	id := e.running.Swap(0)
	c := e.gears[id%2]
	e.gears[id%2], e.revoked = nil, c.ref()
	g.pass(id)
	g.takeIn(c)
}

// takeIn makes a gear that has started part of the graph.
func (g *Graph) takeIn(c *Context) {
	g.obtained++
	g.recent.add(c)
	for _, a := range c.accesses {
		// All that it conflicts with and came before it has ended.
		o := a.Meta.outerOrder()
		o.unwritten = o.unwritten && !a.Mode.Writes()
		o.note(c, a.Mode)
	}
}
