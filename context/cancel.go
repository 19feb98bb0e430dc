package context

import (
	stdcontext "context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// life is how a scope comes to be cancelled: by the context that it was given, by
// its parent, or by Close.
type life struct {
	given  stdcontext.Context
	frail  bool        // given can end
	mortal bool        // that, or the parent is mortal
	ending atomic.Bool // Close has begun
	// own is a context that ends in all three ways. It costs as much as a small
	// request, so it is made when first asked for.
	own         atomic.Pointer[ownContext]
	owning      sync.Mutex // guards the making of own, and closedFirst
	closedFirst bool       // given had not ended when Close began
	// cancelledWith is the Failure that the scope's skipped gears share.
	cancelledWith atomic.Pointer[Failure]
}

type ownContext struct {
	stdcontext.Context
	cancel stdcontext.CancelCauseFunc
	detach func() bool // stops following the parent's cancellation
}

// context is done when s is cancelled or closed.
func (s *Scope) context() stdcontext.Context {
	if own := s.own.Load(); own != nil {
		return own.Context
	}
	s.owning.Lock()
	defer s.owning.Unlock()
	if s.own.Load() == nil {
		s.own.Store(s.newContext())
	}
	return s.own.Load().Context
}

func (s *Scope) newContext() *ownContext {
	own, given := new(ownContext), s.given
	if s.closedFirst {
		given = stdcontext.WithoutCancel(given)
	}
	own.Context, own.cancel = stdcontext.WithCancelCause(given)
	if s.parent != nil && s.parent.mortal && !s.closedFirst {
		outer := s.parent.context()
		follow := func() { own.cancel(stdcontext.Cause(outer)) }
		if outer.Err() != nil {
			follow()
		} else if !s.ending.Load() {
			own.detach = stdcontext.AfterFunc(outer, follow)
		}
	}
	if s.ending.Load() {
		own.cancel(ErrClosed)
	}
	return own
}

// end is the cancellation by Close.
func (s *Scope) end() {
	first := s.given.Err() == nil && !s.parent.cancelled()
	s.owning.Lock()
	defer s.owning.Unlock()
	if s.ending.Swap(true) {
		return
	}
	s.closedFirst = first
	if own := s.own.Load(); own != nil {
		if own.cancel(ErrClosed); own.detach != nil {
			own.detach()
		}
	}
}

// mayBeCancelled is a quick test to make before cancelled. It misses only the Close
// of an enclosing scope that has yet to reach s.
func (s *Scope) mayBeCancelled() bool { return s.mortal || s.ending.Load() }

// cancelled asks every enclosing scope too, since their cancellation reaches the
// context of s only a moment later.
func (s *Scope) cancelled() bool {
	for ; s != nil; s = s.parent {
		if s.ending.Load() || s.frail && s.given.Err() != nil {
			return true
		}
	}
	return false
}

// cancellation is the Failure of a gear that a cancelled scope skips.
func (s *Scope) cancellation() *Failure {
	if s.cancelledWith.Load() == nil {
		s.cancelledWith.CompareAndSwap(nil, &Failure{err: fmt.Errorf("gear skipped, as its scope has ended: %w", s.whyCancelled())})
	}
	return s.cancelledWith.Load()
}

func (s *Scope) whyCancelled() error {
	for ; s != nil; s = s.parent {
		s.owning.Lock()
		closedFirst := s.closedFirst
		s.owning.Unlock()
		if closedFirst {
			break
		}
		if s.given.Err() != nil {
			return contextErr(s.given)
		}
	}
	return ErrClosed
}

// contextErr matches both the kind of a context's end and its cause.
func contextErr(ctx stdcontext.Context) error {
	err, cause := ctx.Err(), stdcontext.Cause(ctx)
	if errors.Is(cause, err) || errors.Is(cause, ErrClosed) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
