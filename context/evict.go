package context

import (
	"slices"
	"sync"
	"sync/atomic"
)

// This file is coherence's side of eviction. A device's worker decides which
// instances leave, and when: only it knows which of them its kernels use.

// tenancy is the part of an [Instance] that eviction needs.
type tenancy struct {
	Usage Usage

	owner     *residence
	place     Place
	bytes     atomic.Int64
	allocated atomic.Bool
	listedAt  int // in Graph.tenants, whose lock guards it
}

// Usage is a device worker's record of the gears that need an instance. Only that
// worker touches it.
type Usage struct {
	Flights [Streams]uint64 // the last on each stream to use it
	Stamp   uint64          // when it was last needed
	Queued  []uint64        // the ranks of the gears that wait to use it, in order
	Pins    int             // gears that are being readied with it
	Leaving bool            // it is being written back, and no gear may use it
	Staying bool            // but it is not going to be freed
	Written bool            // by a kernel, since it last left or was written back
	Tally   uint64          // the last sum that counted it
	Stuck   uint64          // the last era in which it failed to leave
}

// tenants are the instances that have memory on a device.
type tenants struct {
	mu  sync.Mutex
	all []*Instance
}

// Instance is where [Access.Stage] puts the data at p, or nil if a kernel needs no
// memory for the access. It does not block.
func (a Access) Instance(p Place) *Instance {
	if !a.OnDevice() || a.Meta.Bytes() == 0 {
		return nil
	}
	if v := a.Meta.view(); v != nil {
		return v.instance(p)
	}
	in := &a.Meta.reside().replicas[p]
	if in.bytes.Load() == 0 {
		in.bytes.Store(int64(a.Meta.Bytes()))
	}
	return in
}

// Bytes is the memory that the instance takes while it is allocated.
func (in *Instance) Bytes() int { return int(in.bytes.Load()) }

// Allocated reports, without blocking, whether the instance has its memory.
func (in *Instance) Allocated() bool { return in.allocated.Load() }

// AppendInstances appends those that are allocated at p.
func (g *Graph) AppendInstances(into []*Instance, p Place) []*Instance {
	g.tenants.mu.Lock()
	defer g.tenants.mu.Unlock()
	for _, in := range g.tenants.all {
		if in.place == p {
			into = append(into, in)
		}
	}
	return into
}

// moveIn gives the instance device memory. The caller holds its owner's lock, as
// for moveOut.
func (in *Instance) moveIn(bytes int) (err error) {
	g := in.owner.scope.graph
	if in.address, err = g.memories[in.place].Alloc(bytes); err != nil {
		return err
	}
	in.bytes.Store(int64(bytes))
	in.allocated.Store(true)
	g.tenants.mu.Lock()
	defer g.tenants.mu.Unlock()
	in.listedAt, g.tenants.all = len(g.tenants.all), append(g.tenants.all, in)
	return nil
}

// moveOut frees the instance's device memory, if it has any.
func (in *Instance) moveOut() {
	if in.address == 0 {
		return
	}
	g := in.owner.scope.graph
	g.memories[in.place].Free(in.address, in.Bytes())
	in.address = 0
	in.allocated.Store(false)
	t := &g.tenants
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.all) - 1
	t.all[in.listedAt], t.all[last].listedAt = t.all[last], in.listedAt
	t.all = slices.Delete(t.all, last, last+1)
}

// Evict writes back what the host lacks, and frees the instance. Its worker may
// call it while no kernel in flight uses the instance and no gear is staged in it.
func (in *Instance) Evict() error {
	r := in.owner
	r.mu.Lock()
	defer r.mu.Unlock()
	if in.address == 0 {
		return nil
	}
	g, m := r.scope.graph, r.meta.Value()
	return g.watchTransfer(EvictionEvent, m, in.place, in.Bytes(), func() error {
		// A data gear that has been collected has no value to keep.
		if m != nil {
			defer r.summarise(m)
			if err := r.writeBack(m, in); err != nil {
				return err
			}
		}
		g.counters.evictions.Add(1)
		r.discard(in)
		return nil
	})
}

// WriteBack is Evict without the freeing.
func (in *Instance) WriteBack() error {
	r := in.owner
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.meta.Value()
	if m == nil {
		return nil
	}
	defer r.summarise(m)
	return r.writeBack(m, in)
}
