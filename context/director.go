package context

import (
	stdcontext "context"
	"slices"
)

// A Director stands in for the CPU workers in a test, and lets one thing happen at a
// time: a gear, or a goroutine of the program between two of its calls. Dependencies,
// failures and coherence are those of any Graph, but nothing takes the short cuts that
// fix an order.
type Director interface {
	CPUs
	// Enter comes before a call from outside. If it returns true, Leave comes after the
	// call, and is given the rank of the latest spawn. Either may hold the goroutine up.
	Enter() bool
	Leave(rank uint64)
	// Await stands in for blocking until over, which any goroutine may call.
	Await(over func() bool)
	// Opened is told of each inner scope, by the goroutine that opens it.
	Opened(*Scope)
	// Either picks a plan for [Origin.GoEither].
	Either() Pin
}

// Direct hands the Graph to d, before the first spawn. Every gear that could run on the
// CPU goes to d, which may run it on a device all the same.
func (g *Graph) Direct(d Director) {
	g.SetCPUs(d, 1)
	g.director, g.preferred = d, OnCPU
}

// entered reports whether the caller has to call left.
func (g *Graph) entered() bool { return g.director != nil && g.enterDirected() }

func (g *Graph) enterDirected() bool { return !g.insideGear() && g.director.Enter() }

func (g *Graph) left() { g.director.Leave(g.intake.spawned.Load()) }

func (s *Scope) goDirected(gear Gear) Task {
	defer s.graph.left()
	return s.Go(gear)
}

// direct comes before w blocks until a signal or the end of ctx.
func (w *waiter) direct(ctx stdcontext.Context) {
	if d := w.runner.graph.director; d != nil {
		d.Await(func() bool { return len(w.wake) > 0 || ctx.Err() != nil })
	}
}

func (g *Graph) directUntilEmpty() {
	if g.director == nil {
		return
	}
	g.director.Await(func() bool {
		g.linking.Lock()
		defer g.linking.Unlock()
		return g.obtained == g.retired.Load()
	})
}

// turnsAreDirected reports whether a gear that commutes is ready without its turns, so
// that any member of a group may go first.
func (c *Context) turnsAreDirected() bool { return c.scope.graph.director != nil && c.doomedBy == nil }

// MayStart reports whether a ready gear has none running that it commutes with.
func (c *Context) MayStart() bool {
	return !c.commutes || !slices.ContainsFunc(c.detail.turns.groups, func(g *group) bool { return g.taken })
}

// Start takes the turns of a gear that MayStart.
func (c *Context) Start() {
	if c.commutes {
		mu := &c.scope.graph.turns
		mu.Lock()
		defer mu.Unlock()
		c.tryTurns()
	}
}

// Ancestry returns the rank of the gear's outermost ancestor, and then a number for each
// generation down to the gear. Compared in turn, these give spawn order.
func (c *Context) Ancestry() (ids []uint64) {
	for ; c != nil; c = c.parent {
		ids = append(ids, c.id)
	}
	slices.Reverse(ids)
	return ids
}

// Code returns the gear's bodies, of which either may be nil, and its pin.
func (c *Context) Code() (Body, Kernel, Pin) {
	if !c.detailed {
		return c.body, nil, Anywhere
	}
	return c.body, c.detail.kernel, c.detail.pin
}

// Outcome is how a gear's own code has ended.
type Outcome struct {
	Failed bool
	// FirstChild is the lowest number, as in [Context.Ancestry], of its children and its
	// continuation. It is 0 if there are none.
	FirstChild uint64
}

// RunDirected runs the body of an admitted gear, which has no iterator, and leaves the
// caller to conclude it. A panic passes through, as with Run.
func (r *Runner) RunDirected(c *Context) (o Outcome, conclude func()) {
	r.lo, r.hi = Index{}, Index{1, 1, 1}
	f := r.callBody(c)
	return Outcome{f != nil, r.left.lowest(0)}, func() { r.finish(c, f) }
}

// Outcome is that of the ranges that have run so far.
func (loop *Loop) Outcome() Outcome {
	o := Outcome{Failed: loop.failure != nil}
	for i := range loop.broods {
		o.FirstChild = loop.broods[i].lowest(o.FirstChild)
	}
	return o
}

func (o *offspring) lowest(id uint64) uint64 {
	for _, c := range append(slices.Clip(o.children), o.continuation) {
		if c != nil && (id == 0 || c.id < id) {
			id = c.id
		}
	}
	return id
}

// Leftovers are what a program has begun and not ended.
type Leftovers struct {
	Spawners []string // where those that are not done were declared
	Promises []string // the data gears of open ones
	Parked   error    // what waits for a value that nothing is producing
}

// Leftovers takes stock of a Graph in which nothing is running.
func (g *Graph) Leftovers() (l Leftovers) {
	snapshot := g.root.Snapshot()
	l.Promises, l.Spawners = snapshot.Promises, snapshot.Spawners
	g.linking.Lock()
	defer g.linking.Unlock()
	var parked []*Context
	g.root.each(func(s *Scope) { parked = append(parked, inSpawnOrder(s.parked)...) })
	if parked = slices.DeleteFunc(parked, func(c *Context) bool { return c.role != gearRole }); len(parked) > 0 {
		l.Parked = diagnose(parked, (*Meta).outerOrder).err()
	}
	return l
}
