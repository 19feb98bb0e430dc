package context

import (
	stdcontext "context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
)

// CPUs are the workers that run bodies.
type CPUs interface {
	// Submit hands over ready Contexts, the most urgent last. It does not
	// block or keep the slice.
	Submit([]*Context)
	// SubmitOne hands over one.
	SubmitOne(*Context)
	// Notify says that the intake has something for [Runner.Link], or that a
	// scope is [Scope.Queued].
	Notify()
}

// A Device is a worker with a memory of its own.
type Device interface {
	Memory
	// Submit hands over a Context whose predecessors have ended or, if they
	// are on this device, been launched. It does not block.
	Submit(*Context)
	// Busy reports whether something submitted has not ended.
	Busy() bool
	// Assist lends the calling goroutine to a worker that is asleep, for as long
	// as goOn says and there is work.
	Assist(goOn func() bool)
}

// A Graph holds the unfinished Contexts of one runtime.
type Graph struct {
	// Fixed before the first spawn.
	cpus      CPUs
	stations  []*station // by Place less one
	noDevice  error      // why there are none
	memories  []Memory   // by Place; nil for the host
	workers   []*Runner
	enlisted  []atomic.Uintptr // the goroutine of each; apart from the Runners, which change all the time
	preferred Pin
	director  Director // nil outside gearstest
	root      *Scope
	log       zerolog.Logger
	audience  audience

	wave     atomic.Pointer[wave] // made when first needed
	nextWave atomic.Uint64        // the id before which none is to begin

	surveyor surveyor

	intake intake

	// linking guards the fields below it, every Meta's order, and parking.
	linking  latch
	_        cacheLine
	linker   linker
	outlet   outlet
	recent   recent
	spare    []*Context
	obtained uint64 // Contexts spawned from outside that have been linked
	express  express

	_          cacheLine
	retired    atomic.Uint64 // those of obtained that have ended; it lags behind
	returned   returned
	turns      sync.Mutex // see [group]
	waiters    sync.Pool
	spinning   atomic.Bool // a waiter is polling instead of sleeping
	counters   counters
	passing    sync.Mutex // see [Chain.Open]
	tenants    tenants
	_          cacheLine
	privateIDs atomic.Uint64
	_          cacheLine
	placer     placer
}

type cacheLine [64]byte

// NewGraph returns a Graph whose root scope is cancelled with ctx.
func NewGraph(ctx stdcontext.Context, log zerolog.Logger) *Graph {
	g := &Graph{log: log, memories: []Memory{nil}}
	g.recent.ring = make([]ref, BatchSize)
	g.intake.tail = new(segment)
	g.outlet.head, g.outlet.linked = g.intake.tail, lastPrivateID
	g.intake.spawned.Store(lastPrivateID)
	g.intake.taken.Store(lastPrivateID)
	g.root = newScope(ctx, g, nil)
	return g
}

// Root is the scope that encloses all others.
func (g *Graph) Root() *Scope { return g.root }

// Log is the user's logger.
func (g *Graph) Log() *zerolog.Logger { return &g.log }

// SetCPUs attaches n CPU workers.
func (g *Graph) SetCPUs(cpus CPUs, n int) { g.cpus, g.placer.cores = cpus, float64(n) }

// returned holds ended Contexts on their way back to the linker. It keeps enough for a full
// window, so a steady load allocates none, and leaves those of a larger burst to the collector.
type returned struct {
	mu       sync.Mutex
	contexts []*Context
}

func (r *returned) put(contexts []*Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.contexts) < window+4*BatchSize {
		r.contexts = append(r.contexts, contexts...)
	}
}

// take appends a batch, if there is one.
func (r *returned) take(to []*Context) []*Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	left := max(len(r.contexts)-BatchSize, 0)
	to = append(to, r.contexts[left:]...)
	r.contexts = slices.Delete(r.contexts, left, len(r.contexts))
	return to
}

// obtain returns the Context of the next outside spawn. The caller holds
// g.linking.
func (g *Graph) obtain(r *Runner, s *Scope, as role) *Context {
	g.outlet.linked++
	return g.obtainAs(r, g.outlet.linked, s, as)
}

func (g *Graph) obtainAs(r *Runner, id uint64, s *Scope, as role) *Context {
	c := pop(&r.spent)
	if c == nil {
		c = g.obtainSpare()
	}
	g.obtained++
	c.reset(id, s, as)
	c.pending.Publish(0)
	return c
}

func (g *Graph) obtainSpare() *Context {
	if len(g.spare) == 0 {
		g.spare = g.returned.take(g.spare)
	}
	if c := pop(&g.spare); c != nil {
		return c
	}
	return newContext()
}

func pop(stack *[]*Context) *Context {
	last := len(*stack) - 1
	if last < 0 {
		return nil
	}
	c := (*stack)[last]
	*stack = (*stack)[:last]
	return c
}

// link gives an outside spawn its edges. The caller holds g.linking.
func (g *Graph) link(c *Context, after []Task) {
	l := &g.linker
	g.makeWay(c, after)
	g.recent.add(c)
	for _, a := range c.accesses {
		if a.Meta.scope != c.scope && !a.Meta.scope.encloses(c.scope) {
			c.refuseForeign()
			break
		}
	}
	if c.role == gearRole && c.scope.flooded.Load() && c.step == nil {
		c.doom()
	}
	l.begin(c)
	for _, t := range after {
		if t.graph == g && t.parent == 0 {
			c.noteAfter(t)
			l.after(c, g.recent.find(t.id), Access{})
		} else if t.graph != nil {
			c.refuse(fmt.Errorf("%w: After names a task of another runtime, or one spawned inside a gear or a recording", ErrInvalid))
		}
	}
	if c.step != nil {
		l.follow(c, &g.recent)
	} else {
		for _, a := range c.accesses {
			l.access(c, a, a.Meta.outerOrder())
		}
	}
	if c.role == promiseRole {
		c.blockers++
		l.edges++
	}
	l.end(c)
	l.parking.settle(c)
}

// doom cuts a gear of a flooded scope down to the outputs that it has yet to
// fail. So a loop that goes on spawning piles nothing up behind a running gear.
func (c *Context) doom() {
	c.doomedBy, c.device, c.roams, c.accessAt = c.scope, nil, false, nil
	c.accesses = slices.DeleteFunc(c.accesses, func(a Access) bool {
		o := a.Meta.outerOrder()
		return !a.Mode.Writes() || o.writer.unfinished() && o.writer.c.doomedBy == c.scope && o.parts == nil
	})
}

// refuseForeign fails c for using data that its scope cannot rely on. Another
// runtime's data is dropped from it: there is no place in that order to fail it.
func (c *Context) refuseForeign() {
	all := slices.Clone(c.accesses)
	clear(c.accesses)
	c.accesses, c.accessAt = c.accesses[:0], nil
	for _, a := range all {
		switch owner := a.Meta.scope; {
		case owner == nil:
			c.refuse(fmt.Errorf("%w: it is given %v", ErrInvalid, a.Meta))
			continue
		case owner.graph != c.scope.graph:
			c.refuse(fmt.Errorf("%w: %v belongs to another runtime", ErrForeign, a.Meta))
			continue
		case owner.closed.Load():
			c.refuse(fmt.Errorf("%w: the scope of %v is closed", ErrClosed, a.Meta))
		case !owner.encloses(c.scope):
			c.refuse(fmt.Errorf("%w: %v belongs to a scope that does not enclose the gear's; create it in one that does", ErrForeign, a.Meta))
		}
		c.hold(a.Meta, a.Mode)
	}
}
