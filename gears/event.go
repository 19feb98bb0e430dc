package gears

import (
	"time"

	meta "github.com/gogears/gogears/context"
)

// An Event is a piece of work, as a [MetaGear] sees it. It and its slices are good
// until the call returns, and are not to be changed.
type Event struct {
	Kind EventKind
	// Skipped marks a gear that was dropped for a failed input or a cancelled scope.
	Skipped bool
	// Continues marks a gear that Goto named.
	Continues bool
	// Name is the gear's, or that of the data gear that moves, if it has one.
	Name string
	// ID tells a runtime's gears and transfers apart. A chunk has its gear's.
	ID uint64
	// Parent is the ID of the gear whose child or continuation this is, or 0.
	Parent uint64
	// After has the IDs of the gears that this one was spawned After.
	After []uint64
	// Data is what the gear holds, perhaps with repeats, or what moves.
	Data []Use

	// Device is 0 for the CPU. Others count from 1, in the order of the runtime's options.
	Device int
	// Lane is the CPU worker or the device's stream, from 0, or else [NoLane].
	Lane int
	// Indices is the size of a gear's iterator or of a chunk, and 0 without an iterator.
	Indices int
	// Bytes is the size of a transfer.
	Bytes int

	// The rest, like Skipped and a device's Lane, is known only afterwards.

	// Err is why the work failed or was skipped.
	Err error
	// Together is how many gears shared the time, being fused, batched, streamed or in
	// one CUDA graph. It is 1 for work that is timed alone.
	Together int
	// Start and End count from the start of the runtime. A gear's children are not
	// included. Unless a meta gear is Timed, only transfers have times.
	Start, End time.Duration
	// Busy is the time that workers spent on it: that of all its chunks, and an even
	// share of what it did together with others.
	Busy time.Duration
	// Reported is the time of the call of After. It is later than that of every gear
	// that this one had to follow.
	Reported time.Duration
}

// A Use is a data gear in an [Event]. It has these methods:
//
//	ID() uint64     // tells data gears apart; a view has that of its array
//	Name() string   // as given to Named
//	String() string // as errors describe it
//	Reads() bool    // whether its value is needed
//	Writes() bool   // whether that is replaced or updated
//
// View returns two boxes, each from X0 up to X1 and from Y0 up to Y1: the elements of a view,
// and those of its array. Its third result is false for a whole data gear.
type Use = meta.Use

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

// NoLane is the Lane of a transfer, of a gear that is streamed through a device, and of
// one that was dropped before any worker had it.
const NoLane = meta.NoLane
