package context

import (
	stdcontext "context"
	"errors"
	"fmt"
	"unsafe"
)

// A visit is a read or write from outside. It is linked like a gear, but when
// its turn comes the goroutine that asked for it does the copying, and then
// ends it. Its state is in Context.pending.
const (
	visitWaiting int32 = iota
	visitAdmitted
	visitAbandoned
)

// admit gives a ready visit its turn, unless its goroutine has given up.
func (c *Context) admit() bool {
	w := c.visitor // c is the visitor's from the swap on
	if !c.pending.CompareAndSwap(visitWaiting, visitAdmitted) {
		return false
	}
	w.signal()
	return true
}

// enter keeps s from finishing its Close until leave.
func (s *Scope) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return ErrClosed
	}
	s.visits++
	return nil
}

func (s *Scope) leave() {
	s.mu.Lock()
	s.visits--
	s.mu.Unlock()
	if s.closed.Load() {
		s.wake()
	}
}

// ErrParked is returned by [Meta.Write] instead of waiting for a producer that
// the caller itself may be yet to spawn. Nothing has been written.
var ErrParked = errors.New("the write would wait for a missing producer")

// visit calls use when it is the turn of an access in the mode.
func (m *Meta) visit(ctx stdcontext.Context, mode Mode, mayPark bool, use func() error) error {
	s := m.scope
	if s == nil {
		return fmt.Errorf("%w: a wait for %v", ErrInvalid, m)
	}
	if err := s.mayWait(ctx); err != nil {
		return fmt.Errorf("waiting for %v: %w", m, err)
	}
	if s.graph.entered() {
		defer s.graph.left()
	}
	if err := s.enter(); err != nil {
		return fmt.Errorf("waiting for %v: %w", m, err)
	}
	defer s.leave()
	g := s.graph
	w := g.newWaiter()
	defer w.done()

	c, parked := s.visitPrivately(w, m, mode), false
	private := c != nil
	if !private {
		c, parked = g.linkVisit(w, m, mode)
	}
	err := ErrParked
	if mayPark || !parked {
		err = s.awaitTurn(ctx, c, parked)
	}
	if err != nil && (private && c.pending.CompareAndSwap(visitWaiting, visitAbandoned) || !private && g.abandon(c, w, m)) {
		return err
	}
	w.runner.Flush()
	defer w.runner.End(c)
	return use()
}

func (c *Context) prepareVisit(w *waiter, m *Meta, mode Mode) {
	c.visitor, c.viewed = w, m.IsView()
	c.pending.Publish(visitWaiting)
	c.hold(m, mode)
}

func (g *Graph) linkVisit(w *waiter, m *Meta, mode Mode) (c *Context, parked bool) {
	c = g.beginDirect(&w.runner, m.scope, visitRole)
	c.prepareVisit(w, m, mode)
	if mode.Writes() {
		g.makeWay(c, nil)
		o := m.outerOrder()
		w.displaced.writer = o.writer
		w.displaced.readers = append(w.displaced.readers[:0], o.readers...)
	}
	g.link(c, nil)
	parked = c.blockers > 0
	g.endLinking(&w.runner)
	return c, parked
}

func (s *Scope) awaitTurn(ctx stdcontext.Context, c *Context, parked bool) error {
	if c.pending.Load() == visitAdmitted {
		return nil
	}
	w, m := c.visitor, c.accesses[0].Meta
	w.ctx = ctx
	s.listen(w)
	defer s.ignore(w)
	for c.pending.Load() != visitAdmitted {
		if s.closed.Load() {
			return fmt.Errorf("waiting for %v: %w", m, ErrClosed)
		}
		if parked {
			var stuck error
			if parked, stuck = s.verdict(w, c); stuck != nil {
				return stuck
			}
		}
		if err := w.sleep(ctx); err != nil {
			return fmt.Errorf("waiting for %v: %w", m, s.explain(err, w, c))
		}
	}
	return nil
}

// abandon turns a visit into one that does nothing, unless its turn has come.
func (g *Graph) abandon(c *Context, w *waiter, m *Meta) bool {
	g.linking.Lock()
	defer g.linking.Unlock()
	if !c.pending.CompareAndSwap(visitWaiting, visitAbandoned) {
		return false
	}
	if o := m.outerOrder(); o.writer == c.ref() {
		// Readers that come later must not wait for those before, through it.
		o.writer, o.readers = w.displaced.writer, append(o.readers, w.displaced.readers...)
	}
	if c.blockers > 0 {
		g.withdraw(&w.runner, c)
	}
	return true
}

// Wait returns when the value at this place in spawn order exists, wherever it
// is, or with the reason why it does not.
func (m *Meta) Wait(ctx stdcontext.Context) error {
	return m.visit(ctx, In, true, func() error {
		if f := m.fault(); f != nil {
			return m.explain(f)
		}
		return m.lost()
	})
}

// Read has use read the region in host memory.
func (m *Meta) Read(ctx stdcontext.Context, region Region, use func(host unsafe.Pointer)) error {
	mode := In
	if m.scope != nil && region == m.whole() {
		mode |= wholly
	}
	return m.visit(ctx, mode, true, func() error { return m.lend(In, region, use) })
}

// Write has fill overwrite the region in host memory.
func (m *Meta) Write(ctx stdcontext.Context, region Region, fill func(host unsafe.Pointer)) error {
	if root := m.root(); root.readOnly {
		return root.unwritable()
	}
	return m.visit(ctx, Out, false, func() error {
		// Writing a part does not make the rest of a failed value good.
		if f := m.fault(); f != nil && f != unwritten && region != m.whole() {
			return m.explain(f)
		}
		return m.lend(Out, region, fill)
	})
}

// Take has use take the value in host memory, and ends the data gear.
func (m *Meta) Take(ctx stdcontext.Context, use func(host unsafe.Pointer)) error {
	if m.IsView() {
		return fmt.Errorf("%w: %v is a view; Get it, or Take the whole array", ErrInvalid, m)
	}
	// It needs the data gear to itself, but must not pass for the first writer.
	if m.failure.Load() == unwritten {
		if err := m.Wait(ctx); err != nil {
			return err
		}
	}
	return m.visit(ctx, InOut|wholly, true, func() error {
		err := m.lend(In, m.whole(), use)
		if err == nil {
			m.end()
		}
		return err
	})
}

func (m *Meta) lend(mode Mode, region Region, use func(host unsafe.Pointer)) error {
	if !m.readyOnHost(mode) {
		if err := m.useOnHost(mode, region); err != nil {
			return err
		}
	}
	use(m.first())
	return nil
}

// Release ends the data gear once the gears spawned so far are done with it. A view
// has nothing of its own to end.
func (m *Meta) Release() {
	if m.scope == nil || m.IsView() {
		return
	}
	g := m.scope.graph
	if r := recording(); r != nil {
		r.Release(m)
		return
	}
	w := g.newWaiter()
	c := g.beginDirect(&w.runner, m.scope, releaseRole)
	c.hold(m, Out)
	g.link(c, nil)
	g.endLinking(&w.runner)
	w.done()
}
