package context

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/internal/tick"
)

// MetaGear is documented in package gears.
type MetaGear struct {
	Before, After func(*Event)
	Timed         bool
}

// An audience is the meta gears of a Graph. It is fixed before any Runner is made.
type audience struct {
	all           []*spectator
	before, after []hook // in the order of their calls
	timed         bool
	clock         tick.Clock
	transfers     *atomic.Uint64 // counts them, for their IDs
}

// A spectator is the state of one meta gear.
type spectator struct{ panicked atomic.Pointer[error] }

type hook struct {
	*spectator
	call func(*Event)
}

// Observe adds meta gears, each inside those before it. It is called before any worker is made.
func (g *Graph) Observe(metaGears []MetaGear) {
	a := &g.audience
	a.clock, a.transfers = tick.Plain(), new(atomic.Uint64)
	for _, m := range metaGears {
		s := new(spectator)
		if m.Before != nil {
			a.before = append(a.before, hook{s, m.Before})
		}
		if m.After != nil {
			a.after = append([]hook{{s, m.After}}, a.after...)
		}
		a.all, a.timed = append(a.all, s), a.timed || m.Timed
	}
	if a.timed {
		a.clock = tick.Fast()
	}
}

// Observed reports whether there is a meta gear.
func (g *Graph) Observed() bool { return len(g.audience.all) > 0 }

// Timed reports whether a meta gear wants the times of gears.
func (g *Graph) Timed() bool { return g.audience.timed }

// Now reads the clock of an [Event].
func (g *Graph) Now() time.Duration { return g.audience.clock.Now() }

// time is Now if that is wanted.
func (a *audience) time() time.Duration {
	if !a.timed {
		return 0
	}
	return a.clock.Now()
}

// MetaGearErr reports the meta gears that have panicked.
func (g *Graph) MetaGearErr() (err error) {
	for _, s := range g.audience.all {
		if panicked := s.panicked.Load(); panicked != nil {
			err = errors.Join(err, *panicked)
		}
	}
	return err
}

func tell(hooks []hook, e *Event) {
	for i := range hooks {
		hooks[i].tell(e)
	}
}

// tell lets no panic through: its callers are in the middle of the runtime's own work.
func (h *hook) tell(e *Event) {
	if h.panicked.Load() != nil {
		return
	}
	returned := false
	defer func() {
		if !returned {
			h.dismiss(e, recover())
		}
	}()
	h.call(e)
	returned = true
}

func (s *spectator) dismiss(e *Event, value any) {
	if value == nil {
		// A Goexit cannot be stopped, and would leave the runtime's work half done. The panic
		// is on a goroutine of its own so that no worker takes it for a body's.
		message := fmt.Sprintf("gogears: a meta gear called runtime.Goexit, as t.Fatal does, for %v %q\n%s", e.Kind, e.Name, debug.Stack())
		go panic(message)
		select {}
	}
	err := fmt.Errorf("a meta gear was turned off at %v %q: %w\n%s", e.Kind, e.Name, panicCause(value), debug.Stack())
	s.panicked.CompareAndSwap(nil, &err)
}
