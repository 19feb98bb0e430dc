package context

import (
	stdcontext "context"
	"errors"
	"slices"
	"strings"
	"time"
)

// A TimeoutError is the end of a wait whose deadline has passed.
type TimeoutError struct {
	Cause    error
	Snapshot Snapshot
}

func (e *TimeoutError) Error() string {
	lines := e.Snapshot.lines()
	if len(lines) == 0 {
		return e.Cause.Error()
	}
	return e.Cause.Error() + ": " + strings.Join(lines, "; ")
}

// Unwrap returns the cause.
func (e *TimeoutError) Unwrap() error { return e.Cause }

// Timeout is what [os.IsTimeout] looks for.
func (*TimeoutError) Timeout() bool { return true }

// explain adds to the error of a wait, if that has timed out, what it was waiting for: a
// visit or, given nil, the gears of s. Whoever cancels a wait knows why, and gets no more.
func (s *Scope) explain(err error, w *waiter, visit *Context) error {
	if !errors.Is(err, stdcontext.DeadlineExceeded) {
		return err
	}
	g := s.graph
	own := &survey{graph: g}
	if own.listQueue(s) {
		return &TimeoutError{err, own.snapshot()}
	}
	if !g.surveyor.admit() {
		return &TimeoutError{err, Snapshot{More: s.unfinished()}}
	}
	defer g.surveyor.turn.Unlock()
	v := g.beginSurvey(&w.runner)
	defer v.end()
	v.gather(s, visit, false)
	// A partial survey may miss the way from a visit to what holds it up.
	whole := visit == nil || v.partial
	v.trace(func(c *Context) bool {
		return c == visit || c.scope == s && (whole && c.role == gearRole || v.partial && c.role == promiseRole)
	})
	v.list()
	v.reckon(s)
	if s.isParked(visit) {
		v.listHopes(s)
	}
	g.surveyor.charge(v.steps)
	return &TimeoutError{err, v.snapshot()}
}

// awaitExplanations lets the waits in s that have timed out see what is parked, before that is
// withdrawn: a request's scope and its wait mostly have one deadline. They need nothing else to return.
func (s *Scope) awaitExplanations() {
	expired := func(w *waiter) bool { return w.ctx != nil && errors.Is(w.ctx.Err(), stdcontext.DeadlineExceeded) }
	s.mu.Lock()
	defer s.mu.Unlock()
	// Only so many times, as new waits may keep coming.
	for looks := 0; looks < 1000 && slices.ContainsFunc(s.waiters, expired); looks++ {
		s.mu.Unlock()
		time.Sleep(20 * time.Microsecond)
		s.mu.Lock()
	}
}

// listHopes lists the spawners that keep a wait in s from being called a deadlock. Any open
// promise does that too, but may be another request's business.
func (v *survey) listHopes(s *Scope) {
	for above := s; above != nil; above = above.parent {
		v.listHandles(above, false)
	}
	if s.handlesBelow > len(s.handles) {
		s.each(func(inner *Scope) { v.listHandles(inner, false) })
	}
}

// A survey holds up the whole graph, so those for timeouts have a budget. It is counted in
// their steps and not by the clock, which would also charge one for losing its core.
const (
	surveyTime = 20 * time.Microsecond // at least
	stepTime   = 30 * time.Nanosecond
	// They may take one part of the time in surveyShare, and save that up for surveySavings.
	surveyShare   = 100
	surveySavings = time.Second
)

// admit reports whether the budget allows a survey. If so the caller holds turn.
func (sv *surveyor) admit() bool {
	solvent := func() bool { return sv.paidAt.Load()-int64(clock()) < int64(surveySavings) }
	if !solvent() {
		return false
	}
	if sv.turn.Lock(); !solvent() {
		sv.turn.Unlock()
		return false
	}
	return true
}

func (sv *surveyor) charge(steps int) {
	cost := surveyShare * (surveyTime + time.Duration(steps)*stepTime)
	sv.paidAt.Store(max(sv.paidAt.Load(), int64(clock())) + int64(cost))
}

// unfinished may count gears that a busy worker has ended and not yet reported. It leaves out
// those that are parked.
func (s *Scope) unfinished() int {
	settled := s.settled.Load()
	return int(s.spawned.Load() - settled)
}
