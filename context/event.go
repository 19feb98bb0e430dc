package context

import (
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"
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

// NoLane is the Lane of a transfer, of a gear that is streamed through a device, and of
// one that was dropped before any worker had it.
const NoLane = -1

// EventKind says what an [Event] is. Package gears documents the kinds.
type EventKind uint8

// The kinds of event.
const (
	GearEvent EventKind = iota
	ChunkEvent
	UploadEvent
	DownloadEvent
	CopyEvent
	EvictionEvent
)

func (k EventKind) String() string {
	if names := [...]string{"gear", "chunk", "upload", "download", "copy", "eviction"}; int(k) < len(names) {
		return names[k]
	}
	return fmt.Sprintf("EventKind(%d)", uint8(k))
}

// A Use is a data gear in an [Event].
type Use struct{ access Access }

func usesOf(accesses []Access) []Use { return *(*[]Use)(unsafe.Pointer(&accesses)) }

// ID tells data gears apart. A view has that of its array.
func (u Use) ID() uint64 {
	// An address is reused once its data gear has been collected, so chance is added to it.
	m := u.access.Meta.root()
	if m.salt.Load() == 0 {
		m.salt.CompareAndSwap(0, rand.Uint32()|1)
	}
	return uint64(m.salt.Load())<<32 ^ uint64(uintptr(unsafe.Pointer(m)))
}

// Name is the name that the user gave to the data gear, or to a view's array.
func (u Use) Name() string { return u.access.Meta.root().Name() }

// Reads reports whether the value is needed.
func (u Use) Reads() bool { return u.access.Mode.needsValue() }

// Writes reports whether the value is replaced or updated.
func (u Use) Writes() bool { return u.access.Mode.Writes() }

// View returns the elements of a view, from X0 up to X1 in each row from Y0 up to Y1, and
// those of its array. For a whole data gear ok is false.
func (u Use) View() (view, array Box, ok bool) {
	if v := u.access.Meta.view(); v != nil {
		return v.box, v.frame, true
	}
	return view, array, false
}

// String describes the data gear as errors do.
func (u Use) String() string { return u.access.Meta.String() }
