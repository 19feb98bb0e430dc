package gears

import (
	"context"

	meta "github.com/gogears/gogears/context"
)

// A Scope is one request's share of a runtime: its own gears, data gears, wait
// and errors. Its gears may also use the data of the scopes around it.
//
// Cancelling its context skips its unstarted gears and stops its iterators
// between chunks. Their outputs fail; what they only read is unharmed.
type Scope meta.Scope

// An Owner spawns gears and owns data gears: a [*Runtime], a [*Scope] or, inside
// a gear, its [*Context]. A function that takes an Owner, and spawns with [Go], works
// in all three.
type Owner interface {
	// Release ends a data gear that was made with this Owner, after the gears
	// that it has spawned so far.
	Release(Data)
	origin() meta.Origin
}

// Go spawns a gear, as the Go method of a Scope or Context does. It is no method of
// Owner because a gear that is passed to one would have to be allocated.
func Go(o Owner, g Gear) Task { return o.origin().Go(meta.Gear(g)) }

func (s *Scope) inner() *meta.Scope  { return (*meta.Scope)(s) }
func (s *Scope) origin() meta.Origin { return meta.Origin{Scope: s.inner()} }

// NewScope opens a scope inside s. It is cancelled with ctx or with s, and must
// be closed.
func (s *Scope) NewScope(ctx context.Context) *Scope { return (*Scope)(s.inner().NewScope(ctx)) }

// Go spawns a gear. It never runs the body itself, and it returns at once,
// unless the scope has 16,384 unfinished gears: then it waits for half of them,
// or for cancellation. Gears that wait for an empty data gear do not count.
func (s *Scope) Go(g Gear) Task { return s.inner().Go(meta.Gear(g)) }

// Release is the data gear's own Release, for code that has only an [Owner].
func (s *Scope) Release(d Data) { d.Release() }

// Wait returns when all gears of this scope have ended, not counting those of
// inner scopes, with the failures since the last Wait. If ctx ends first, only
// the wait is abandoned; after a deadline, with a [TimeoutError].
func (s *Scope) Wait(ctx context.Context) error { return s.inner().Wait(ctx) }

// Spawner declares that some goroutine may still spawn the first writer of an
// empty data gear. Until done is called, or the scope ends, waits for such data
// go on instead of returning [ErrDeadlock].
func (s *Scope) Spawner() (done func()) { return s.inner().Spawner() }

// Close skips the gears that have not started, waits for running bodies and
// copies, closes the inner scopes and releases the scope's data gears. To have
// all gears run, call Wait first. Close returns the failures that no wait has
// returned. A second call does nothing.
func (s *Scope) Close() error { return s.inner().Close() }
