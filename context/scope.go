package context

import (
	stdcontext "context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/internal/release"
)

// A Scope owns some gears and data gears. Its gears use only data of its own or
// of an enclosing scope, so once they have ended its data can go.
//
// Spawners write spawned, and workers settled. The fields that a stream of gears
// leaves alone keep those two on cache lines of their own.
type Scope struct {
	graph  *Graph
	parent *Scope
	life
	closed atomic.Bool
	// flooded is set when it has been cancelled and back-pressure has had to let go.
	flooded atomic.Bool
	private private

	spawned release.Int64 // gears spawned from outside; added to under the intake's lock
	limit   int64         // spawned may reach this before settled is looked at again

	listing listing
	inner   innerScopes

	everParked atomic.Bool // it has had a parked gear or a handle
	// Guarded by Graph.linking.
	watching     bool // cancellation is yet to withdraw what is parked
	parked       map[*Context]struct{}
	parkedGears  int
	handles      map[*handle]struct{}
	watchers     map[*waiter]struct{}
	handlesBelow int // here and in all inner scopes

	// settled counts those gears that have ended or are parked. It lags
	// behind, but only while a worker is busy with this scope.
	settled atomic.Int64
	wakeAt  atomic.Int64 // waiters want to know when settled gets here
	// active counts the Runners that work for the scope and its gears that a device
	// has. Whatever joins them looks for cancellation afterwards.
	active atomic.Int32

	closing     sync.Once
	mu          sync.Mutex
	waiters     []*waiter
	firstWaiter [1]*waiter
	visits      int // reads and writes from outside that are under way
	failures    []*Failure
	unlisted    int // failures left out of that list
	residences  map[*residence]struct{}
}

func newScope(ctx stdcontext.Context, g *Graph, parent *Scope) *Scope {
	s := &Scope{graph: g, parent: parent, limit: window}
	s.given, s.frail = ctx, ctx.Done() != nil
	s.mortal = s.frail || parent != nil && parent.mortal
	s.waiters = s.firstWaiter[:0]
	s.wakeAt.Store(math.MaxInt64)
	return s
}

// NewScope opens a scope inside s.
func (s *Scope) NewScope(ctx stdcontext.Context) *Scope {
	s.publish() // which lets it lend its data
	inner := newScope(ctx, s.graph, s)
	inner.private.queue = inner.private.firstQueue[:0]
	director := s.graph.director
	if inner.private.open.Publish(director == nil); director != nil {
		director.Opened(inner)
	}
	if !s.inner.add(inner) {
		inner.shut()
	}
	return inner
}

// Closed reports whether Close has been called, on s or around it.
func (s *Scope) Closed() bool { return s.closed.Load() }

// encloses reports whether inner is s or lies inside it. s may be nil.
func (s *Scope) encloses(inner *Scope) bool {
	for ; inner != nil; inner = inner.parent {
		if inner == s {
			return true
		}
	}
	return false
}

const failuresListed = 16

func (s *Scope) report(f *Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.failures, f) {
		return
	}
	if len(s.failures) < failuresListed {
		s.failures = append(s.failures, f)
		return
	}
	s.unlisted++
	// One that nobody has heard of is worth more than one that a wait returned.
	if i := slices.IndexFunc(s.failures, func(f *Failure) bool { return !s.untold(f) }); i >= 0 && s.untold(f) {
		s.failures[i] = f
	}
}

// untold reports whether f is news to the program.
func (s *Scope) untold(f *Failure) bool {
	return !f.told.Load() && f != s.cancelledWith.Load()
}

// takeFailures empties the list, and returns those that want picks.
func (s *Scope) takeFailures(want func(*Failure) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, f := range s.failures {
		if want(f) {
			f.told.Store(true)
			errs = append(errs, f.err)
		}
	}
	if s.unlisted > 0 && len(errs) > 0 {
		errs = append(errs, fmt.Errorf("and %d more gears failed or were skipped", s.unlisted))
	}
	s.failures, s.unlisted = nil, 0
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

func (s *Scope) keep(r *residence) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return false
	}
	if s.residences == nil {
		s.residences = map[*residence]struct{}{}
	}
	s.residences[r] = struct{}{}
	return true
}

func (s *Scope) forget(r *residence) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.residences, r)
}
