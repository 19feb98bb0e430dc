package context

import (
	"errors"
	"slices"
	"time"
)

// verdict looks at a visit or, given nil, at all the gears of s. It reports
// whether they are parked, and returns an error if they will stay so: nothing
// in s can run, and no handle is open that could matter. Otherwise w, which
// listens to s, is signalled when the answer may have changed.
func (s *Scope) verdict(w *waiter, visit *Context) (parked bool, stuck error) {
	if visit == nil && !s.everParked.Load() {
		return false, nil
	}
	g := s.graph
	g.linking.Lock()
	defer g.linking.Unlock()
	if !s.isParked(visit) {
		return false, nil
	}
	if w.watch(s.hope()) || !s.wakeWithin(0) {
		return true, nil
	}
	// The missing writer may be among the records of another scope.
	g.linkRecords(&w.runner, g.intake.spawned.Load())
	g.intake.taken.Publish(g.outlet.linked)
	g.linker.finish(&w.runner)
	if !s.isParked(visit) || !s.wakeWithin(0) {
		w.signal()
		return true, nil
	}
	return true, s.deadlock(w, visit)
}

func (s *Scope) isParked(visit *Context) bool {
	if visit != nil {
		return visit.blockers > 0
	}
	return s.parkedGears > 0
}

func (s *Scope) deadlock(w *waiter, visit *Context) error {
	waiting := []*Context{visit}
	if visit == nil {
		waiting = slices.DeleteFunc(inSpawnOrder(s.parked), func(c *Context) bool { return c.role != gearRole })
	}
	d := diagnose(waiting, (*Meta).outerOrder)
	neighbour := false
	for involved := range d.scopes {
		if involved.watching && involved.cancelled() {
			w.watch(involved) // its parked gears are about to be withdrawn
			return nil
		}
		if w.watch(involved.hope()) {
			return nil
		}
		neighbour = neighbour || !involved.encloses(s) && !s.encloses(involved)
	}
	if neighbour && w.inGrace() {
		return nil
	}
	if s.cancelled() {
		return errors.Join(s.cancellation().err, d.err())
	}
	return d.err()
}

// watch has w signalled when the handles of s have closed, or its parked gears
// have been withdrawn. It reports whether s is a scope. The caller holds
// Graph.linking.
func (w *waiter) watch(s *Scope) bool {
	if w.watched != nil {
		delete(w.watched.watchers, w)
	}
	if w.watched = s; s == nil {
		return false
	}
	if s.watchers == nil {
		s.watchers = map[*waiter]struct{}{}
	}
	s.watchers[w] = struct{}{}
	return true
}

// grace is how long a request is given between spawning a consumer and its
// producer, before that counts as a deadlock of another request too.
const grace = 250 * time.Millisecond

func (w *waiter) inGrace() bool {
	if w.graceEnds.IsZero() {
		w.graceEnds = time.Now().Add(grace)
		time.AfterFunc(grace, w.signal)
	}
	return time.Until(w.graceEnds) > 0
}
