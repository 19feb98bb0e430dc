package context

import (
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/release"
)

// A Runner is one goroutine's means of starting and ending Contexts. It
// gathers what other goroutines need not see at once.
type Runner struct {
	// Ready receives the Contexts that have become ready for a CPU worker, the
	// most urgent last. A CPU worker takes them; any other owner calls Flush.
	Ready []*Context
	// Own, if set, stands in for the Submit of Device, whose runner this is.
	Own    func(*Context)
	Device Device

	graph  *Graph
	worker bool // else it is a waiter's
	nest   nest
	chain  Chain
	chores []*Context // ready, and not for a CPU worker

	// About the body that is running:
	call    *Call
	calls   []Call // unused ones
	lo, hi  Index
	left    offspring
	aborted *Failure
	watch   watch

	spent []*Context // ended outside spawns, for the linker
	// ended gears of scope that its count does not include yet. That can delay
	// no wait for as long as this goroutine works for the same scope.
	scope   *Scope
	ended   int64
	retired uint64 // the same for Graph.retired

	expressGears [2]*Context
	expressing   bool
	rider        rider

	started release.Int64
	badge   badge
	_       cacheLine
	serving atomic.Pointer[Scope]
	_       cacheLine
}

// NewRunner returns the Runner of a worker. Workers are made before the first
// spawn.
func (g *Graph) NewRunner() *Runner {
	r := &Runner{worker: true}
	r.init(g)
	r.watch.lane = len(g.workers)
	g.workers, g.enlisted = append(g.workers, r), append(g.enlisted, atomic.Uintptr{})
	return r
}

func (r *Runner) init(g *Graph) {
	r.graph, r.call = g, &Call{runner: r}
	r.watch.on, r.watch.lane = g.Observed(), NoLane
}

// release takes one from what c awaits.
func (r *Runner) release(c *Context) {
	// At 1, this is the only edge left and nobody else can be looking.
	if atomic.LoadInt32(&c.awaited) == 1 || atomic.AddInt32(&c.awaited, -1) == 0 {
		r.ready(c)
	}
}

func (r *Runner) ready(c *Context) {
	if c.commutes && !c.takeTurns() {
		return
	}
	if c.roams {
		r.route(c)
	}
	if c.role <= continuationRole && c.device == nil && c.doomedBy == nil {
		r.Ready = append(r.Ready, c)
	} else {
		r.chores = append(r.chores, c)
	}
}

func (r *Runner) releaseList(c *Context, list *unsafe.Pointer) {
	var head unsafe.Pointer
	if c.parent != nil {
		// Children are all linked before any starts.
		head, *list = *list, closedList
	} else {
		head = atomic.SwapPointer(list, closedList)
	}
	for e := (*edge)(head); e != nil && head != closedList; {
		// The edge belongs to its successor, which may be reused once released.
		to := e.to
		e = e.next
		r.release(to)
	}
}

// Launched releases the successors that the gear's device orders by itself.
func (r *Runner) Launched(c *Context) {
	r.launched(c)
	r.drain()
}

// End commits a gear that has no body running and no children left. The caller
// must not touch c again.
func (r *Runner) End(c *Context) {
	r.end(c)
	if len(r.chores) > 0 {
		r.drain()
	}
}

func (r *Runner) end(c *Context) {
	for c != nil {
		if c.private && r.endPrivately(c) {
			return
		}
		if c.roams {
			r.arrive(c)
		}
		if c.device != nil {
			if r.watch.on {
				r.finished(c, c.detail.progress.failure, c.detail.progress.own)
			}
			r.releaseList(c, &c.onLaunch)
			c.scope.deactivate()
		}
		if c.commutes {
			r.passTurns(c)
		}
		r.releaseList(c, &c.onEnd)
		parent := c.parent
		if parent == nil {
			r.retire(c)
			return
		}
		r.nest.recycle(c)
		c = r.childEnded(parent)
	}
}

// childEnded returns the parent if that was all that it waited for.
func (r *Runner) childEnded(parent *Context) *Context {
	// At 1, the other children have ended.
	if parent.pending.Load() > 1 && parent.pending.Add(-1) > 0 {
		return nil
	}
	next := parent.continuation
	if next == nil {
		return parent
	}
	parent.continuation = nil
	parent.pending.Publish(1)
	r.ready(next)
	return nil
}

func (r *Runner) retire(c *Context) {
	if c.role == gearRole {
		r.workFor(c.scope)
		r.ended++
	}
	r.retired++
	r.graph.surveyor.giveWay()
	c.detach()
	c.clear()
	if c.id <= lastPrivateID {
		return // it came from another pool, to which refs keep it from going back
	}
	r.spent = append(r.spent, c)
	if len(r.spent) >= 2*BatchSize {
		r.graph.returned.put(r.spent[BatchSize:])
		r.spent = r.spent[:BatchSize]
	}
}

// drain deals with the chores. None of them runs a user's code or blocks.
func (r *Runner) drain() {
	for c := pop(&r.chores); c != nil; c = pop(&r.chores) {
		switch c.role {
		case visitRole:
			r.Settle() // the visitor's next step is often Close
			if !c.admit() {
				r.end(c)
			}
		case releaseRole:
			c.accesses[0].Meta.end()
			r.end(c)
		case promiseRole, openerRole, closerRole:
			r.end(c)
		default:
			if c.doomedBy != nil {
				r.Admit(c)
				r.end(c)
				continue
			}
			if c.scope.active.Add(1); r.Own != nil && c.device == r.Device {
				r.Own(c)
			} else {
				c.device.Submit(c)
			}
		}
	}
}

// workFor reports whether r has changed scope.
func (r *Runner) workFor(s *Scope) bool {
	if r.scope == s {
		return false
	}
	r.changeScope(s)
	return true
}

func (r *Runner) changeScope(s *Scope) {
	r.Settle()
	r.scope = s
	s.active.Add(1)
}

// Settle adds the gears that r has ended to their scope's count. A worker
// calls it whenever it runs out of work.
func (r *Runner) Settle() {
	if r.retired > 0 {
		r.graph.retired.Add(r.retired)
		r.retired = 0
	}
	if r.serving.Load() != nil {
		r.serving.Store(nil)
	}
	if r.ended > 0 {
		r.scope.settle(r.ended)
	}
	if r.scope != nil {
		r.scope.deactivate()
	}
	r.scope, r.ended = nil, 0
}

// Report is Settle for a worker that goes on working. With nothing to tell, as
// among children, it leaves alone the counts that all workers share.
func (r *Runner) Report() {
	if r.retired > 0 || r.ended > 0 || r.scope != nil && r.scope.closed.Load() {
		r.Settle()
	}
}

// Flush hands everything that r has gathered to those who wait for it.
func (r *Runner) Flush() {
	r.drain()
	if len(r.Ready) > 0 {
		r.graph.cpus.Submit(r.Ready)
		r.Ready = r.Ready[:0]
	}
	r.Settle()
}
