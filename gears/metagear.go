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
	return func(s *settings) { s.metaGears = append(s.metaGears, meta.MetaGear(m)) }
}

// An Event is a piece of work, as a [MetaGear] sees it. It is good until the call returns.
// [meta.Event] describes its fields.
type Event = meta.Event

// EventKind says what an [Event] is.
type EventKind = meta.EventKind

// The kinds of event.
const (
	// GearEvent is a gear, child or continuation that ran, failed or was skipped.
	GearEvent = meta.GearEvent
	// ChunkEvent is a range of an iterator on one CPU worker, between the Before and After
	// of its gear. Fused gears share the chunks of the first.
	ChunkEvent = meta.ChunkEvent
	// UploadEvent is a transfer to a device.
	UploadEvent = meta.UploadEvent
	// DownloadEvent is a transfer from a device.
	DownloadEvent = meta.DownloadEvent
	// CopyEvent is a transfer within a device, between an array and its views.
	CopyEvent = meta.CopyEvent
	// EvictionEvent is data leaving a device to make room, around any download that it takes.
	EvictionEvent = meta.EvictionEvent
)

// NoLane is the Lane of an [Event] that is on no CPU worker or stream.
const NoLane = meta.NoLane
