package context

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"
)

// A Memory is a device's memory. Any goroutine may call it, and each call has
// taken effect when it returns. The edges between gears see to it that no
// kernel in flight uses the bytes that a call writes or frees.
type Memory interface {
	Alloc(bytes int) (address uint64, err error)
	Free(address uint64, bytes int)
	Zero(address uint64, bytes int) error
	Upload(address uint64, src []byte) error
	Download(dst []byte, address uint64) error
	// Lock readies host memory for fast transfers until Unlock, and reports
	// whether it did.
	Lock(host []byte) bool
	Unlock(host []byte)
	// Err is not nil once the device, and all that it held, is lost.
	Err() error
}

// A Place numbers a memory of a Graph. Devices count from 1.
type Place int

const hostPlace Place = 0

// Streams is how many streams a device may run kernels on.
const Streams = 4

// Fences is a device worker's record of the launches that use a data gear.
// Only that worker touches it.
type Fences struct {
	Writer  uint64
	Readers [Streams]uint64
	Slot    int // in a table of the worker's, if that says so too
}

// An Instance is a box of a data gear in one memory: all of it, or a piece that a
// device has for views.
type Instance struct {
	tenancy
	box     Box
	pitch   int    // bytes from one row to the next
	lead    int    // bytes before the first row
	current area   // the bytes that are up to date here
	address uint64 // 0 until allocated; unused on the host
	fences  Fences
	piece   *plot[*Instance] // among the owner's pieces, while it is allocated
}

// offset is that of a box's first byte.
func (in *Instance) offset(b Box) int { return in.lead + (b.Y0-in.box.Y0)*in.pitch + b.X0 - in.box.X0 }

// span is the bytes from a box's first to its last.
func (in *Instance) span(b Box) int { return (b.Height()-1)*in.pitch + b.Width() }

// residence is the coherence state of a data gear, and owns what has to be
// given back: device memory and the claim on a wrapped slice. It does not
// keep its Meta alive, so that the collector can tell when a handle was dropped.
//
// Invariant: unless the Meta is blank, each byte is current in some instance, or is
// among the zeros.
type residence struct {
	// summary lets the common cases skip mu: for each place, wholeBit says
	// that all is current there, and anyBit that something is.
	summary atomic.Uint64

	// mu is let go during a transfer, whose box is then among those that are moving.
	mu      sync.Mutex
	moving  []Box
	arrived sync.Cond
	frame   Box  // all the bytes
	zeros   area // what nobody has written of an array that views have written
	viewed  bool // a view has been staged
	// pieces are the allocated instances other than replicas. Changing them takes both
	// locks, so that a device's loop can look while streaming holds mu.
	piecesMu sync.Mutex
	pieces   atlas[*Instance]

	scope    *Scope
	replicas []Instance         // by Place: those of the whole
	meta     weak.Pointer[Meta] // set once a device has it
	claim    *claim
	locking  locking
	reader   string // the gear whose body last had the value brought to the host
	listed   bool   // in scope.residences, with a cleanup set
	cleanup  runtime.Cleanup
	freed    bool
}

func wholeBit(p Place) uint64 { return 1 << (2 * p) }
func anyBit(p Place) uint64   { return 2 << (2 * p) }

// dividedBit says that there are pieces or zeros, of which the other bits tell nothing.
const dividedBit = 1 << 63

// newResidence has the value nowhere.
func newResidence(m *Meta) *residence {
	r := &residence{scope: m.scope, frame: m.inBytes(m.frame()), replicas: make([]Instance, len(m.scope.graph.memories))}
	r.arrived.L = &r.mu
	for p := range r.replicas {
		in := &r.replicas[p]
		in.owner, in.place, in.box, in.pitch = r, Place(p), r.frame, r.frame.Width()
	}
	return r
}

// reside returns the residence of m, which is no view.
func (m *Meta) reside() *residence {
	if m.residence.Load() == nil {
		r := newResidence(m)
		r.replicas[hostPlace].current = area{}.with(r.frame)
		r.summary.Store(wholeBit(hostPlace) | anyBit(hostPlace))
		m.residence.CompareAndSwap(nil, r)
	}
	return m.residence.Load()
}

func (m *Meta) inBytes(b Box) Box {
	size := int(m.elem.Size())
	return Box{b.X0 * size, b.Y0, b.X1 * size, b.Y1}
}

// locate returns the data gear that keeps m's bytes, and their box there.
func (m *Meta) locate() (root *Meta, box Box) {
	if v := m.view(); v != nil {
		return v.root, m.inBytes(v.box)
	}
	return m, m.inBytes(m.frame())
}

// list makes sure that r is freed by its scope's Close or, failing that, when
// m is collected. The caller holds r.mu.
func (r *residence) list(m *Meta) error {
	if r.listed {
		return nil
	}
	if r.freed || !r.scope.keep(r) {
		return ErrClosed
	}
	r.listed = true
	r.cleanup = runtime.AddCleanup(m, (*residence).free, r)
	return nil
}

func (r *residence) free() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.freed = true
	if !r.listed {
		return
	}
	r.listed = false
	r.cleanup.Stop()
	r.await(r.frame)
	r.locking.end()
	for in := range r.over(r.frame) {
		if in.place != hostPlace {
			r.discard(in)
		}
	}
	if r.claim != nil {
		r.claim.drop()
		r.claim = nil
	}
	r.scope.forget(r)
}

func (r *residence) summarise(m *Meta) {
	var summary uint64
	for p := range r.replicas {
		current := r.replicas[p].current
		if _, stale := current.firstGap(r.frame); !stale {
			summary |= wholeBit(Place(p))
		}
		if len(current) > 0 || m.Bytes() == 0 {
			summary |= anyBit(Place(p))
		}
	}
	if r.pieces.len > 0 || len(r.zeros) > 0 {
		summary |= dividedBit
	}
	r.summary.Store(summary)
}

// allocate gives all of m room at p, and reports whether that room is new.
func (r *residence) allocate(m *Meta, p Place) (fresh bool, err error) {
	return r.house(m, &r.replicas[p])
}

// house is allocate for any instance.
func (r *residence) house(m *Meta, in *Instance) (fresh bool, err error) {
	switch {
	case in.place == hostPlace && m.host == nil:
		return true, m.allocateHost()
	case in.place == hostPlace || in.address != 0 || m.Bytes() == 0:
		return false, nil
	}
	if err := r.list(m); err != nil {
		return false, err
	}
	if r.meta == (weak.Pointer[Meta]{}) { // only once, so that any instance may read it
		r.meta = weak.Make(m)
	}
	if err := in.moveIn(in.lead + in.span(in.box)); err != nil {
		return false, err
	}
	if in != &r.replicas[in.place] {
		r.piecesMu.Lock()
		defer r.piecesMu.Unlock()
		in.piece = r.pieces.add(in.box, in)
	}
	return true, nil
}

// discard frees an instance that no transfer uses.
func (r *residence) discard(in *Instance) {
	if in.piece != nil {
		r.piecesMu.Lock()
		r.pieces.remove(in.piece)
		r.piecesMu.Unlock()
	}
	in.current, in.piece = nil, nil
	in.moveOut()
}

// over yields the instances that may have some of the box, the host's first.
func (r *residence) over(box Box) iter.Seq[*Instance] {
	return func(yield func(*Instance) bool) {
		for p := range r.replicas {
			if !yield(&r.replicas[p]) {
				return
			}
		}
		for _, p := range r.pieces.over(nil, box) {
			if !yield(p.value) {
				return
			}
		}
	}
}

// hostBytes is for a data gear without gaps.
func (m *Meta) hostBytes(r Region) []byte {
	return unsafe.Slice((*byte)(m.first()), m.Bytes())[r.Lo:r.Hi]
}

// wrote makes the whole instance at p the only holder of the region.
func (r *residence) wrote(p Place, region Region) {
	for _, box := range r.frame.cut(region) {
		r.wroteBox(&r.replicas[p], box)
	}
}

func (r *residence) wroteBox(to *Instance, box Box) {
	if box.empty() {
		return
	}
	r.await(box) // an eviction may be writing the old bytes back
	for in := range r.over(box) {
		if in != to {
			in.current = in.current.without(box)
		}
	}
	to.current, r.zeros = to.current.with(box), r.zeros.without(box)
}

// divide comes before a write through a view, which leaves the rest of a blank
// array to be had without a transfer.
func (r *residence) divide(m *Meta) {
	if m.blank.Load() {
		r.zeros = r.zeros.with(r.frame)
		r.summarise(m)
		m.blank.Publish(false)
	}
}

// readyOnHost reports whether the host copy can be used in the mode as it is.
func (m *Meta) readyOnHost(mode Mode) bool {
	if f := m.failure.Load(); f != nil || mode.Writes() && m.blank.Load() {
		return f == viewed && m.root().readyOnHost(mode)
	}
	r := m.residence.Load()
	if r == nil {
		return true
	}
	if mode.Writes() {
		return r.summary.Load() == wholeBit(hostPlace)|anyBit(hostPlace)
	}
	return r.summary.Load()&wholeBit(hostPlace) != 0
}

// hasHost reports whether m, which is no view, has host memory that a body may have seen.
func (m *Meta) hasHost() bool {
	r := m.residence.Load()
	return m.Ended() == nil && (r == nil || r.summary.Load()&anyBit(hostPlace) != 0)
}

// useOnHost prepares the region of the host copy for a caller that holds m in
// the mode. The chunks of one iterator may call it at once.
func (m *Meta) useOnHost(mode Mode, region Region) error {
	f := m.fault()
	if f != nil && (f.final || !mode.Writes() || mode.needsValue() && f != unwritten) {
		return m.explain(f)
	}
	root := m.root()
	// Writers of views have to agree on when the array ceases to be blank.
	if root.residence.Load() != nil || root != m && mode.Writes() && root.blank.Load() {
		if err := root.reside().useOnHost(m, mode, region); err != nil {
			return fmt.Errorf("bringing %v to the host: %w", m, err)
		}
	}
	if mode.Writes() {
		m.revive()
	}
	return nil
}

func (r *residence) useOnHost(m *Meta, mode Mode, region Region) error {
	root, within := m.locate()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.summarise(root)
	host := &r.replicas[hostPlace]
	if _, err := r.house(root, host); err != nil {
		return err
	}
	if root.blank.Load() {
		host.current = host.current.with(r.frame)
	}
	boxes := within.cut(region)
	for _, box := range boxes {
		if mode.needsValue() {
			if err := r.fetch(root, host, box); err != nil {
				return err
			}
		}
	}
	if !mode.Writes() {
		return nil
	}
	if root != m {
		r.divide(root)
	}
	for _, box := range boxes {
		r.wroteBox(host, box)
	}
	return nil
}

// revive records that m has been written afresh.
func (m *Meta) revive() {
	if v := m.view(); v != nil {
		v.taint(nil)
		return
	}
	if m.blank.Load() {
		m.blank.Publish(false)
	}
	if m.failure.Load() != nil {
		m.failure.Publish(nil)
	}
}

// lost returns an error if part of the value lived only on a lost device.
func (m *Meta) lost() error {
	var cause error
	memories := m.scope.graph.memories
	for _, memory := range memories[1:] {
		cause = cmp.Or(cause, memory.Err())
	}
	root, box := m.locate()
	r := root.residence.Load()
	if cause == nil || r == nil || root.blank.Load() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	alive := area{}.withPartOf(r.zeros, box)
	for in := range r.over(box) {
		if in.place == hostPlace || memories[in.place].Err() == nil {
			alive = alive.withPartOf(in.current, box)
		}
	}
	if _, lacks := alive.firstGap(box); lacks {
		return fmt.Errorf("%v lived only on the GPU: %w", m, cause)
	}
	return nil
}
