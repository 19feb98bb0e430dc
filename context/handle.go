package context

import (
	stdcontext "context"
	"fmt"
	"runtime"
	"unsafe"
)

// A handle is the program's word that some goroutine will still supply a value
// or spawn a gear. While one is open, being parked is no deadlock. Handles are
// guarded by Graph.linking.
type handle struct {
	scope   *Scope
	promise *Context // nil for a declared spawner
	site    uintptr  // the program counter at which that was declared
}

func (s *Scope) open(h *handle) {
	if s.handles == nil {
		s.handles = map[*handle]struct{}{}
	}
	s.handles[h] = struct{}{}
	for above := s; above != nil; above = above.parent {
		above.handlesBelow++
	}
	s.watch()
}

// shut closes the handle and reports whether it was open. A promise's Context
// is then the caller's to release.
func (h *handle) shut() bool {
	s := h.scope
	if _, open := s.handles[h]; !open {
		return false
	}
	delete(s.handles, h)
	for above := s; above != nil; above = above.parent {
		if above.handlesBelow--; above.handlesBelow == 0 || above == s && len(s.handles) == 0 {
			above.signalWatchers()
		}
	}
	if c := h.promise; c != nil {
		c.blockers--
		s.unpark(c)
		s.graph.linker.parking.unblock(c)
	}
	return true
}

func (s *Scope) signalWatchers() {
	for w := range s.watchers {
		w.signal()
	}
}

// hope returns s if a handle is open in it or inside it, or else a scope around
// it that has one, or nil.
func (s *Scope) hope() *Scope {
	if s.handlesBelow > 0 {
		return s
	}
	above := s.parent
	for above != nil && len(above.handles) == 0 {
		above = above.parent
	}
	return above
}

// Spawner declares a goroutine that will spawn until it calls done. Its caller is
// package gears.
func (s *Scope) Spawner() (done func()) {
	var site [1]uintptr
	runtime.Callers(3, site[:])
	g, h := s.graph, &handle{scope: s, site: site[0]}
	g.linking.Lock()
	defer g.linking.Unlock()
	if !s.cancelled() {
		s.open(h)
	}
	return func() {
		g.linking.Lock()
		defer g.linking.Unlock()
		h.shut()
	}
}

// A Promise is the first writer of an empty data gear, in the hands of any
// goroutine.
type Promise struct {
	meta    *Meta
	handle  *handle
	err     error // why there is no handle
	cleanup runtime.Cleanup
}

// Promise takes the place of m's first writer.
func (m *Meta) Promise() *Promise {
	interruptRecorder()
	p := &Promise{meta: m}
	s := m.scope
	if s == nil {
		p.err = fmt.Errorf("%w: a promise of %v", ErrInvalid, m)
		return p
	}
	g := s.graph
	w := g.newWaiter()
	defer w.done()
	c := g.beginDirect(&w.runner, s, promiseRole)
	switch {
	case m.IsView():
		p.err = fmt.Errorf("%w: %v is a view; take the promise of the whole array", ErrInvalid, m)
	case m.outerOrder().unwritten:
		c.hold(m, Out)
	case m.creator != nil && m.failure.Load() == unwritten:
		p.err = fmt.Errorf("%w: %v has no promise while the gear that created it runs; create it outside, and pass it in", ErrInvalid, m)
	default:
		p.err = fmt.Errorf("%w: a promise needs an empty data gear with no writer yet, and %v is not one", ErrInvalid, m)
	}
	g.link(c, nil)
	h := &handle{scope: s, promise: c}
	s.open(h)
	if p.err != nil {
		h.shut()
		w.runner.release(c)
	} else if s.cancelled() {
		h.fail(&w.runner, s.cancellation())
	}
	g.endLinking(&w.runner)
	if p.err == nil {
		p.handle = h
		p.cleanup = runtime.AddCleanup(p, func(d dropped) { d.fail() }, dropped{h, m})
	}
	return p
}

// dropped is a promise that the collector found nobody could keep any more.
type dropped struct {
	handle *handle
	meta   *Meta
}

func (d dropped) fail() {
	_ = d.handle.keep(d.meta, func() error {
		return fmt.Errorf("%w: the promise of %v was dropped without Set or Fail", ErrDeadlock, d.meta)
	})
}

// fail fails an open promise. The caller holds Graph.linking.
func (h *handle) fail(r *Runner, f *Failure) {
	if h.shut() && h.promise != nil {
		h.promise.accesses[0].Meta.fail(f)
		r.release(h.promise)
	}
}

// keep closes the promise, with the value that supply writes or the error
// that it returns.
func (h *handle) keep(m *Meta, supply func() error) error {
	s, g := h.scope, h.scope.graph
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	g.linking.Lock()
	open := h.shut()
	g.linking.Unlock()
	switch {
	case !open && s.cancelled():
		return s.cancellation().err
	case !open:
		return fmt.Errorf("%w: the promise of %v is already set or failed", ErrInvalid, m)
	}
	if err := supply(); err != nil {
		m.fail(&Failure{err: err})
	}
	w := g.newWaiter()
	w.runner.release(h.promise)
	w.done()
	return nil
}

// Set has fill write the whole value.
func (p *Promise) Set(fill func(host unsafe.Pointer)) (err error) {
	if p.err != nil {
		return p.err
	}
	m := p.meta
	if m.scope.graph.entered() {
		defer m.scope.graph.left()
	}
	defer runtime.KeepAlive(p)
	p.cleanup.Stop()
	if refused := p.handle.keep(m, func() error {
		if err = m.useOnHost(Out, m.whole()); err == nil {
			fill(m.host)
		}
		return err
	}); refused != nil {
		return refused
	}
	return err
}

// Fail fails the data gear, unless the promise is already closed.
func (p *Promise) Fail(cause error) {
	if p.err != nil {
		return
	}
	if g := p.meta.scope.graph; g.entered() {
		defer g.left()
	}
	defer runtime.KeepAlive(p)
	p.cleanup.Stop()
	_ = p.handle.keep(p.meta, func() error { return fmt.Errorf("the producer of %v failed: %w", p.meta, cause) })
}

// watch arranges for cancellation to reach what is parked in s.
func (s *Scope) watch() {
	if s.watching {
		return
	}
	s.watching = true
	s.everParked.Store(true)
	stdcontext.AfterFunc(s.context(), func() {
		s.awaitExplanations()
		w := s.graph.newWaiter()
		s.withdrawParked(w)
		w.done()
	})
}

// withdrawParked closes the handles of a cancelled scope and stops its gears
// from waiting for values, so that they can be skipped.
func (s *Scope) withdrawParked(w *waiter) {
	g, r := s.graph, &w.runner
	g.lockLinked(r)
	for h := range s.handles {
		h.fail(r, s.cancellation())
	}
	for _, c := range inSpawnOrder(s.parked) {
		// An earlier withdrawal may have unparked it.
		if c.blockers > 0 && c.role == gearRole {
			g.withdraw(r, c)
		}
	}
	s.watching = false
	s.signalWatchers()
	g.endLinking(r)
	r.Flush()
}

func (g *Graph) withdraw(r *Runner, c *Context) {
	for range g.linker.parking.withdraw(c) {
		r.release(c)
	}
}

// park and unpark keep the scope's books for the linker. A gear's children
// are not in them: none stays parked once all have been linked.
func (s *Scope) park(c *Context) {
	if c.parent != nil {
		return
	}
	if s.parked == nil {
		s.parked = map[*Context]struct{}{}
	}
	s.parked[c] = struct{}{}
	if c.role == gearRole {
		s.watch()
		s.parkedGears++
		s.settle(1)
	}
}

func (s *Scope) unpark(c *Context) {
	if c.parent != nil {
		return
	}
	if delete(s.parked, c); len(s.parked) == 0 {
		s.parked = nil // a map never shrinks
	}
	if c.role == gearRole {
		s.settled.Add(-1)
		if s.parkedGears--; s.parkedGears == 0 {
			s.wake()
		}
	}
}
