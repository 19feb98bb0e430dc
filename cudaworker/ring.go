package cudaworker

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/context"
)

// A ring streams an element-wise chain whose data does not fit the GPU. The arrays
// that it uses only at each index's own element stay on the host, and pass through a
// few slots. Each slot has a goroutine, which uploads a slab, runs the kernels,
// downloads it, and waits for each step before the next. So no slot is reused while a
// stream has work on it, and the slots together keep the bus and the GPU busy.
//
// A kernel is given the address at which the whole array would start, were the slab
// in its place.
type ring struct {
	transits []context.Transit
	size     int // of all slots

	address uint64
	claimed atomic.Int64 // indices on the axis
	failure atomic.Pointer[error]
}

const (
	// ringSlots let a second slab wait behind the one at each step.
	ringSlots = 6
	// slotBytes take hundreds of microseconds on the bus, and the driver's calls tens.
	slotBytes = 16 << 20
	// leastSlot keeps a tiny ring from being mostly padding.
	leastSlot = 512
	// An array's start is aligned as a kernel's widest access needs, or in a large ring
	// as the GPU's memory is fastest with.
	leastAlignment = context.Alignment
	bestAlignment  = 256
	largeRing      = 1 << 20
	// ringLinger is how long the loop waits for the rest of the chain, each gear of
	// which would otherwise cross the bus again.
	ringLinger = time.Millisecond
)

func (r *ring) bytes() int {
	if r == nil {
		return 0
	}
	return r.size
}

func (r *ring) find(m *context.Meta) int {
	return slices.IndexFunc(r.transits, func(t context.Transit) bool { return t.Meta == m })
}

func (r *ring) carries(m *context.Meta) bool { return r.find(m) >= 0 }

func (r *ring) alignment() int {
	if r.size >= largeRing {
		return bestAlignment
	}
	return leastAlignment
}

// partBytes is the room in a slot for a slab of an array, wherever that starts.
func (r *ring) partBytes(t *context.Transit, thickness int) int {
	return (ceilDiv(thickness*t.Pitch, r.alignment()) + 1) * r.alignment()
}

// pitch is the bytes of all the arrays for one index on the axis.
func (r *ring) pitch() (bytes int) {
	for i := range r.transits {
		bytes += r.transits[i].Pitch
	}
	return bytes
}

// cut returns as many slots as there is room for, and their thickness in indices.
func (r *ring) cut() (slots, thickness int) {
	padding := 2 * r.alignment() * len(r.transits)
	if slots = min(r.size/(r.pitch()+padding), 1+r.size/leastSlot, ringSlots); slots == 0 {
		return 0, 0
	}
	if thickness = (r.size/slots - padding) / r.pitch(); thickness > rowAlignment {
		thickness -= thickness % rowAlignment
	}
	return slots, thickness
}

// admit makes transits of the arrays of c that can be, and that are new to the claim.
// One that is on the GPU stays there, as long as that leaves half of the memory.
func (l *loop) admit(cl *claim, c *context.Context) {
	staying := cl.bytes
	for _, a := range c.Accesses() {
		in, pitch := a.Instance(l.place), c.Pitch(a.Meta)
		switch {
		case in == nil || pitch == 0 || cl.ring.carries(a.Meta) || slices.Contains(cl.instances, in):
		case a.Staged(l.place) && !leaving(in) && staying+in.Bytes() <= l.room.limit/2:
			staying += in.Bytes()
		default:
			cl.ring.transits = append(cl.ring.transits, context.Transit{Meta: a.Meta, Pitch: pitch})
		}
	}
	l.claimFor(cl, c)
}

// claimRing returns nil if the gear cannot run by way of a ring either.
func (l *loop) claimRing(c *context.Context) *claim {
	if c.Footprints() == nil {
		return nil
	}
	r := new(ring)
	cl := &claim{ring: r}
	if l.admit(cl, c); len(r.transits) == 0 {
		return nil
	}
	r.size = max(min(ringSlots*max(slotBytes, 2*r.pitch()), l.room.limit-cl.bytes), 0)
	if slots, _ := r.cut(); slots == 0 {
		return nil
	}
	return cl
}

// joinRing reports whether a gear can follow in a ring's chain, and if so pins what it adds.
func (l *loop) joinRing(cl *claim, c *context.Context) bool {
	r := cl.ring
	for _, a := range c.Accesses() {
		if at := r.find(a.Meta); at >= 0 && a.OnDevice() && c.Pitch(a.Meta) != r.transits[at].Pitch {
			return false
		}
	}
	before, transits := *cl, len(r.transits)
	slotsBefore, _ := r.cut()
	l.admit(cl, c)
	added := claim{instances: cl.instances[len(before.instances):]}
	l.room.tally++
	lack := l.room.lacking(&added)
	slots, _ := r.cut()
	if slots < min(slotsBefore, 2) || slices.ContainsFunc(added.instances, leaving) || lack > 0 && l.committed()+lack > l.room.limit {
		*cl, r.transits = before, r.transits[:transits]
		return false
	}
	l.room.pin(added.instances)
	return true
}

// streamRing takes over a job that has been given room for its ring.
func (l *loop) streamRing(j job) {
	st, r := &l.streamer, j.claim.ring
	j.streamed = true
	if r.address, j.err = l.Alloc(r.size); j.err != nil {
		l.ready.push(j)
		return
	}
	st.chain.Begin(j.gear)
	l.growChain(ringLinger, func(next *context.Context) bool { return l.joinRing(j.claim, next) })
	go func() {
		j.err = st.runRing(l.device, r)
		l.Free(r.address, r.size)
		l.post(j)
	}()
}

// runRing is [streamer.run] for a ring.
func (st *streamer) runRing(d *device, r *ring) error {
	if st.job.Cancelled() {
		return nil
	}
	if err := d.use(func() error { return st.load(d) }); err != nil {
		return err
	}
	began := time.Now()
	if err := st.chain.Carry(d.place, r.transits); err != nil {
		return err
	}
	d.staging.duplex.Add(1)
	defer d.staging.duplex.Add(-1)
	slots, thickness := r.cut()
	var crew sync.WaitGroup
	for slot := range slots {
		crew.Go(func() {
			if err := r.serve(d, st, r.address+uint64(slot*(r.size/slots&^(r.alignment()-1))), thickness); err != nil {
				r.failure.CompareAndSwap(nil, &err)
			}
		})
	}
	crew.Wait()
	var err error
	if failure := r.failure.Load(); failure != nil {
		err = *failure
	}
	st.chain.Deliver(d.place, r.transits, began, st.outcomes(d, err))
	return nil
}

// serve takes slabs through the slot at an address, until none is left.
func (r *ring) serve(d *device, st *streamer, slot uint64, thickness int) error {
	_, side := st.job.Extent().Axis()
	parts := make([]uint64, len(r.transits))
	for r.failure.Load() == nil && !st.job.Cancelled() {
		lo := int(r.claimed.Add(int64(thickness))) - thickness
		if lo >= side {
			break
		}
		hi, at := min(lo+thickness, side), slot
		for i := range r.transits {
			t := &r.transits[i]
			parts[i], at = at+uint64(t.Offset(lo)%r.alignment()), at+uint64(r.partBytes(t, thickness))
			if err := t.Enter(parts[i], lo, hi); err != nil {
				return err
			}
		}
		err := d.use(func() error {
			err := st.launch(d, lo, hi, func(m *context.Meta) (uint64, bool) {
				if i := r.find(m); i >= 0 {
					return parts[i] - uint64(lo*r.transits[i].Pitch), true
				}
				return 0, false
			})
			return cmp.Or(d.lose(d.driver.SyncStream(st.kernels)), err)
		})
		for i := 0; i < len(r.transits) && err == nil; i++ {
			err = r.transits[i].Leave(parts[i], lo, hi)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
