package context

import (
	stdcontext "context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

// A waiter is the equipment of a goroutine that is not a worker. A signal only
// says to look again, so a stale one does no harm.
type waiter struct {
	wake      chan struct{}
	watched   *Scope // the one whose watchers it is among
	graceEnds time.Time
	ctx       stdcontext.Context // of a wait that explains a timeout; set before it listens
	displaced order              // what its writing visit took the place of

	// The state of poll, kept here so that it need not allocate.
	polling   stdcontext.Context
	pollUntil time.Time
	goOn      func() bool

	runner Runner
}

func (g *Graph) newWaiter() *waiter {
	if w, ok := g.waiters.Get().(*waiter); ok {
		return w
	}
	w := &waiter{wake: make(chan struct{}, 1)}
	w.runner.init(g)
	return w
}

func (w *waiter) done() {
	g := w.runner.graph
	if w.watched != nil {
		g.linking.Lock()
		w.watch(nil)
		g.linking.Unlock()
	}
	w.graceEnds, w.ctx = time.Time{}, nil
	w.runner.Flush()
	g.waiters.Put(w)
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// sleep returns at the next signal, or with ctx's error.
func (w *waiter) sleep(ctx stdcontext.Context) error {
	w.runner.Flush()
	w.direct(ctx)
	w.poll(ctx)
	select {
	case <-w.wake:
		return nil
	case <-ctx.Done():
		return contextErr(ctx)
	}
}

// poll stays awake for a short kernel, and does the device's work if its thread is
// asleep. Waking a thread takes many times as long as a launch, in either
// direction. One waiter at most does this.
func (w *waiter) poll(ctx stdcontext.Context) {
	const patience = 2 * time.Millisecond
	g := w.runner.graph
	device := g.busyDevice()
	if device == nil || !g.spinning.CompareAndSwap(false, true) {
		return
	}
	defer g.spinning.Store(false)
	w.pollUntil, w.polling = time.Now().Add(patience), ctx
	if w.goOn == nil {
		w.goOn = func() bool { return len(w.wake) == 0 && w.polling.Err() == nil && time.Until(w.pollUntil) > 0 }
	}
	device.Assist(w.goOn)
	for yieldAt := patience - 50*time.Microsecond; w.goOn(); {
		if left := time.Until(w.pollUntil); left < yieldAt {
			runtime.Gosched()
			yieldAt = left - 50*time.Microsecond
		}
	}
	w.polling = nil
}

func (s *Scope) listen(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters = append(s.waiters, w)
}

func (s *Scope) ignore(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.waiters, w)
	s.waiters = slices.Delete(s.waiters, i, i+1)
}

func (s *Scope) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakeAt.Store(math.MaxInt64)
	for _, w := range s.waiters {
		w.signal()
	}
}

func (s *Scope) settle(gears int64) {
	if s.settled.Add(gears) >= s.wakeAt.Load() {
		s.wake()
	}
}

// wakeWithin reports whether at most n gears are left that will end by
// themselves. If not, the listeners are signalled when that may have changed.
//
// No signal is lost: this stores wakeAt and then loads settled, and settle does
// the opposite. wake resets wakeAt only together with signalling everybody.
func (s *Scope) wakeWithin(n int64) bool {
	for {
		// In this order, a gear that is spawned and ends in between cannot stand in
		// for an earlier one.
		settled := s.settled.Load()
		goal := s.spawned.Load() - n
		if settled >= goal {
			return true
		}
		s.mu.Lock()
		s.wakeAt.Store(min(goal, s.wakeAt.Load()))
		s.mu.Unlock()
		if s.settled.Load() < goal {
			return false
		}
	}
}

// holdSpawner is back-pressure. It is called, and returns, with the intake
// locked. Parked gears do not count, so those that do will end by themselves.
func (s *Scope) holdSpawner() {
	if s.limit = s.settled.Load() + window; s.spawned.Load() < s.limit {
		return
	}
	g := s.graph
	g.intake.mu.Unlock()
	w := g.newWaiter()
	if s.cancelled() {
		s.flooded.Store(true)
		g.lockLinked(&w.runner) // which skips most
		g.endLinking(&w.runner)
	} else if !g.insideGear() { // a worker must never block
		s.listen(w)
		for !s.wakeWithin(window / 2) {
			if w.sleep(s.context()) != nil {
				break
			}
		}
		s.ignore(w)
	}
	w.done()
	g.intake.mu.Lock()
	s.limit = max(s.settled.Load()+window, s.spawned.Load()+1)
	if s.cancelled() {
		s.limit = s.spawned.Load() + BatchSize
	}
}

// mayWait says why the caller may not wait in s.
func (s *Scope) mayWait(ctx stdcontext.Context) error {
	interruptRecorder()
	switch {
	case s.graph.insideGear():
		return fmt.Errorf("%w: declare the data gear as an argument, or continue with Goto", ErrWaitInGear)
	case s.closed.Load():
		return ErrClosed
	case ctx.Err() != nil:
		return contextErr(ctx)
	}
	return nil
}

// Wait returns when the scope's own gears have ended, with their failures.
func (s *Scope) Wait(ctx stdcontext.Context) error {
	if err := s.mayWait(ctx); err != nil {
		return err
	}
	if s.graph.entered() {
		defer s.graph.left()
	}
	w := s.graph.newWaiter()
	defer w.done()
	w.ctx = ctx
	s.listen(w)
	defer s.ignore(w)
	for !s.closed.Load() {
		if s.wakeWithin(0) {
			switch parked, stuck := s.verdict(w, nil); {
			case stuck != nil:
				return errors.Join(s.takeFailures(everyFailure), stuck)
			case !parked && s.wakeWithin(0):
				err := s.takeFailures(everyFailure)
				if err == nil && s.closed.Load() {
					return ErrClosed // Close may have skipped gears, and taken the news
				}
				return err
			}
		}
		if err := w.sleep(ctx); err != nil {
			return s.explain(err, w, nil)
		}
	}
	return ErrClosed
}

func everyFailure(*Failure) bool { return true }
