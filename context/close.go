package context

import (
	stdcontext "context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Close skips the gears that have not started, waits for the others and for
// copies under way, and frees the scope's data. It returns the failures that no
// wait has returned.
func (s *Scope) Close() (err error) {
	if err := s.graph.MayClose(); err != nil {
		return err
	}
	if s.graph.entered() {
		defer s.graph.left()
	}
	s.closing.Do(func() { err = s.close() })
	return err
}

// MayClose returns an error if the caller is a gear's body.
func (g *Graph) MayClose() error {
	interruptRecorder()
	if g.insideGear() {
		return fmt.Errorf("%w: Close waits for running gears; cancel the scope's context instead", ErrWaitInGear)
	}
	return nil
}

func (s *Scope) close() error {
	inner := s.shut()
	// From here on spawns are dropped and fail nothing, so reads must be refused already.
	if s.parent == nil {
		s.graph.intake.mu.Lock()
		s.graph.intake.closed = true
		s.graph.intake.mu.Unlock()
	}
	var errs []error
	for _, scope := range inner {
		errs = append(errs, scope.Close())
	}
	if s.awaitStill(); s.parent == nil {
		s.graph.awaitEmpty()
	}

	s.mu.Lock()
	residences := slices.Collect(maps.Keys(s.residences))
	s.mu.Unlock()
	for _, r := range residences {
		r.free()
	}
	s.listing.remove()
	if err := s.takeFailures(s.untold); err != nil {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// shut cancels s and all inside it, refuses what is new, and returns the scopes
// directly inside.
func (s *Scope) shut() (inner []*Scope) {
	s.end()
	s.mu.Lock()
	s.closed.Store(true)
	s.mu.Unlock()
	inner = s.inner.list()
	s.wake()
	for _, scope := range inner {
		scope.shut()
	}
	return inner
}

// still reports whether Close has nothing to wait for.
func (s *Scope) still() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settled.Load() == s.spawned.Load() && s.visits == 0 && !s.everParked.Load()
}

func (s *Scope) deactivate() {
	if s.active.Add(-1) == 0 && s.closed.Load() {
		s.wake()
	}
}

// awaitStill returns when no gear or visit of the closed scope can touch data
// any more. Gears that wait for another scope's stay in the graph, to be skipped
// when their turn comes.
func (s *Scope) awaitStill() {
	if s.still() && len(s.inner.list()) == 0 {
		return
	}
	w := s.graph.newWaiter()
	defer w.done()
	s.publish()
	s.withdrawParked(w)
	s.listen(w)
	defer s.ignore(w)
	for {
		s.mu.Lock()
		visits := s.visits
		s.mu.Unlock()
		if visits == 0 && s.active.Load() == 0 {
			return
		}
		w.direct(stdcontext.Background())
		<-w.wake
	}
}

// awaitEmpty returns when the gears that closed scopes left behind have been
// skipped. Nothing is running or parked by now, so that is a matter of moments.
func (g *Graph) awaitEmpty() {
	w := g.newWaiter()
	defer w.done()
	for {
		g.lockLinked(&w.runner)
		empty := g.obtained == g.retired.Load()
		g.endLinking(&w.runner)
		if w.runner.Flush(); empty {
			return
		}
		g.directUntilEmpty()
		time.Sleep(20 * time.Microsecond)
	}
}
