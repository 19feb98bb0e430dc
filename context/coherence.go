package context

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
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

// An Instance is a data gear's value in one memory.
type Instance struct {
	tenancy
	current regions // the bytes that are up to date here
	address uint64  // 0 until allocated; unused on the host
	fences  Fences
}

// residence is the coherence state of a data gear, and owns what has to be
// given back: device memory and the claim on a wrapped slice. It does not
// keep its Meta alive, so that the collector can tell when a handle was dropped.
//
// Invariant: unless the Meta is blank, each byte is current in some replica.
type residence struct {
	// summary lets the common cases skip mu: for each place, wholeBit says
	// that all is current there, and anyBit that something is.
	summary atomic.Uint32

	mu       sync.Mutex // held during a transfer, so that readers share it
	scope    *Scope
	replicas []Instance         // by Place
	meta     weak.Pointer[Meta] // set once a device has it
	claim    *claim
	locking  locking
	reader   string // the gear whose body last had the value brought to the host
	listed   bool   // in scope.residences, with a cleanup set
	cleanup  runtime.Cleanup
	freed    bool
}

func wholeBit(p Place) uint32 { return 1 << (2 * p) }
func anyBit(p Place) uint32   { return 2 << (2 * p) }

func newResidence(s *Scope, onHost *Region) *residence {
	r := &residence{scope: s, replicas: make([]Instance, len(s.graph.memories))}
	for p := range r.replicas {
		r.replicas[p].owner, r.replicas[p].place = r, Place(p)
	}
	if onHost != nil {
		r.replicas[hostPlace].current = regions{}.with(*onHost)
		r.summary.Store(wholeBit(hostPlace) | anyBit(hostPlace))
	}
	return r
}

func (m *Meta) reside() *residence {
	if m.residence.Load() == nil {
		whole := m.whole()
		m.residence.CompareAndSwap(nil, newResidence(m.scope, &whole))
	}
	return m.residence.Load()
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
	r.locking.end()
	for p := range r.replicas {
		r.replicas[p].moveOut()
	}
	if r.claim != nil {
		r.claim.drop()
		r.claim = nil
	}
	r.scope.forget(r)
}

func (r *residence) summarise(m *Meta) {
	var summary uint32
	for p := range r.replicas {
		current := r.replicas[p].current
		if _, stale := current.firstGap(m.whole()); !stale {
			summary |= wholeBit(Place(p))
		}
		if len(current) > 0 || m.Bytes() == 0 {
			summary |= anyBit(Place(p))
		}
	}
	r.summary.Store(summary)
}

// allocate gives m room at p, and reports whether that room is new.
func (r *residence) allocate(m *Meta, p Place) (fresh bool, err error) {
	switch {
	case p == hostPlace && m.host == nil:
		return true, m.allocateHost()
	case p == hostPlace || r.replicas[p].address != 0 || m.Bytes() == 0:
		return false, nil
	}
	if err := r.list(m); err != nil {
		return false, err
	}
	r.meta = weak.Make(m)
	return true, r.replicas[p].moveIn(m.Bytes())
}

// fetch makes the region current at p, moving only the stale bytes. Between
// two devices they pass through the host.
func (r *residence) fetch(m *Meta, p Place, region Region) error {
	if _, err := r.allocate(m, p); err != nil {
		return err
	}
	to := &r.replicas[p]
	if m.blank.Load() {
		return r.fetchZeros(m, p)
	}
	for {
		gap, stale := to.current.firstGap(region)
		if !stale {
			return nil
		}
		var err error
		if p == hostPlace {
			gap, err = r.download(m, gap)
		} else {
			err = r.upload(m, p, gap)
		}
		if err != nil {
			return err
		}
		to.current = to.current.with(gap)
	}
}

func (r *residence) fetchZeros(m *Meta, p Place) error {
	to := &r.replicas[p]
	if p != hostPlace && len(to.current) == 0 && m.Bytes() > 0 {
		if err := r.scope.graph.memories[p].Zero(to.address, m.Bytes()); err != nil {
			return err
		}
	}
	to.current = to.current.with(m.whole())
	return nil
}

func (r *residence) upload(m *Meta, p Place, gap Region) error {
	if err := r.fetch(m, hostPlace, gap); err != nil {
		return err
	}
	r.locking.note(m, p, gap)
	g, start := r.scope.graph, time.Now()
	err := g.memories[p].Upload(r.replicas[p].address+uint64(gap.Lo), m.hostBytes(gap))
	if err == nil {
		g.counters.uploads.add(g, "upload", m, gap, start)
	}
	return err
}

// download brings back the start of gap, and returns how much of it came.
func (r *residence) download(m *Meta, gap Region) (Region, error) {
	g, start := r.scope.graph, time.Now()
	err := ErrDeviceLost
	for p := 1; p < len(r.replicas); p++ {
		part, found := r.replicas[p].current.prefix(gap)
		if !found {
			continue
		}
		r.locking.note(m, Place(p), part)
		if err = g.memories[p].Download(m.hostBytes(part), r.replicas[p].address+uint64(part.Lo)); err == nil {
			g.counters.downloads.add(g, "download", m, part, start)
			return part, nil
		}
	}
	return gap, err
}

func (m *Meta) hostBytes(r Region) []byte {
	return unsafe.Slice((*byte)(m.host), m.Bytes())[r.Lo:r.Hi]
}

// wrote makes p the only holder of the region.
func (r *residence) wrote(p Place, region Region) {
	for q := range r.replicas {
		at := &r.replicas[q]
		if Place(q) == p {
			at.current = at.current.with(region)
		} else {
			at.current = at.current.without(region)
		}
	}
}

// readyOnHost reports whether the host copy can be used in the mode as it is.
func (m *Meta) readyOnHost(mode Mode) bool {
	if m.failure.Load() != nil || mode.Writes() && m.blank.Load() {
		return false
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

// useOnHost prepares the region of the host copy for a caller that holds m in
// the mode. The chunks of one iterator may call it at once.
func (m *Meta) useOnHost(mode Mode, region Region) error {
	f := m.failure.Load()
	if f != nil && (f.final || !mode.Writes() || mode.needsValue() && f != unwritten) {
		return m.explain(f)
	}
	if r := m.residence.Load(); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		defer r.summarise(m)
		var err error
		if mode.needsValue() || m.blank.Load() {
			err = r.fetch(m, hostPlace, region)
		} else {
			_, err = r.allocate(m, hostPlace)
		}
		if err != nil {
			return fmt.Errorf("bringing %v to the host: %w", m, err)
		}
		if mode.Writes() {
			r.wrote(hostPlace, region)
		}
	}
	if mode.Writes() {
		m.revive()
	}
	return nil
}

// revive records that m has been written afresh.
func (m *Meta) revive() {
	if m.blank.Load() {
		m.blank.Publish(false)
	}
	if m.failure.Load() != nil {
		m.failure.Publish(nil)
	}
}

// lost returns an error if part of the value lived only on a lost device.
func (m *Meta) lost() error {
	r := m.residence.Load()
	if r == nil || m.blank.Load() {
		return nil
	}
	summary := r.summary.Load()
	var err error
	for p, memory := range m.scope.graph.memories {
		switch dead := memory != nil && memory.Err() != nil; {
		case dead && summary&anyBit(Place(p)) != 0:
			err = fmt.Errorf("%v lived only on the GPU: %w", m, memory.Err())
		case !dead && summary&wholeBit(Place(p)) != 0:
			return nil
		}
	}
	return err
}
