package gears

import meta "github.com/gogears/gogears/context"

// A MetaGear runs around the work of a program: each gear, each chunk of an iterator and
// each transfer. It sees the program as it runs without one, fusion included.
//
// Every [Event] has one call of Before and then one of After, however it ends. A wait
// returns only when After has returned for the gears that it waited for.
//
// The calls come from many goroutines at once, and hold up the worker that makes them. Of
// the runtime they may call only Stats. A meta gear that panics is not called again: the
// program goes on unharmed, and [Runtime.Close] returns the panic. A call of runtime.Goexit,
// such as t.Fatal makes, ends the process.
type MetaGear struct {
	// Either may be nil. For a chunk, or a CPU gear without an iterator, both are called
	// on the goroutine that runs the body.
	Before, After func(*Event)
	// Timed asks for the times of gears and chunks. That costs two readings of the clock
	// for each, and two CUDA events for each launch.
	Timed bool
}

// WithMetaGear adds a meta gear, inside those of earlier options.
func WithMetaGear(m MetaGear) Option {
	return func(s *settings) {
		s.metaGears = append(s.metaGears, meta.MetaGear{Before: hook(m.Before), After: hook(m.After), Timed: m.Timed})
	}
}

func hook(call func(*Event)) func(*meta.Event) {
	if call == nil {
		return nil
	}
	return func(e *meta.Event) { call((*Event)(e)) }
}
