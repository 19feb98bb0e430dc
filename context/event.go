package context

import (
	"fmt"
	"math/rand/v2"
	"time"
	"unsafe"
)

// Event has the fields of gears.Event, where they are documented.
type Event struct {
	Kind               EventKind
	Skipped, Continues bool
	Name               string
	ID, Parent         uint64
	After              []uint64
	Data               []Use

	Device, Lane, Indices, Bytes int

	Err                        error
	Together                   int
	Start, End, Busy, Reported time.Duration
}

// NoLane is documented in package gears.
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
