package context

import "sync/atomic"

// A seat is a view's place on a device. Its instance never changes, so that launches
// on one view can follow each other as those on an array do.
type seat struct {
	instance atomic.Pointer[Instance]
	fences   Fences
}

func (v *View) seat(p Place) *seat {
	if v.seats.Load() == nil {
		seats := make([]seat, len(v.root.scope.graph.memories))
		v.seats.CompareAndSwap(nil, &seats)
	}
	return &(*v.seats.Load())[p]
}

// instance returns the one that a view with bytes uses at p.
func (v *View) instance(p Place) *Instance {
	s := v.seat(p)
	if s.instance.Load() == nil {
		s.instance.CompareAndSwap(nil, v.choose(p))
	}
	return s.instance.Load()
}

// A view uses a larger instance only if that is within this fraction of the device's
// memory, or of its own size more. Otherwise a gear might not fit though its data does.
const spareShare = 16

// choose prefers an instance that other views use too, since nothing is copied between
// those. But the tiles of a large array have to come and go one by one, and each of
// several devices should hold only its own.
func (v *View) choose(p Place) *Instance {
	r, box, spare := v.root.reside(), v.root.inBytes(v.box), 0 // of a memory whose size is unknown
	memories := r.scope.graph.memories
	if tiler, ok := memories[p].(Tiler); ok {
		spare = tiler.Capacity() / spareShare
	}
	affordable := func(in *Instance) bool { return in.box.size() <= max(spare, box.size()+box.size()/spareShare) }
	whole := Access{v.root, In}.Instance(p)
	if box == r.frame || affordable(whole) && (len(memories) == 2 || whole.Allocated()) {
		return whole
	}
	r.piecesMu.Lock()
	defer r.piecesMu.Unlock()
	overlapping := 0
	for _, found := range r.pieces.over(nil, box) {
		if in := found.value; in.place == p {
			if in.box.contains(box) && affordable(in) {
				return in
			}
			overlapping += in.Bytes()
		}
	}
	// A window that slides would otherwise leave a piece behind at each step.
	if overlapping >= whole.Bytes() && affordable(whole) {
		return whole
	}
	return v.piece(r, p)
}

// piece returns a new instance of the view's own. Each byte has the address that it has
// in a whole one, modulo [Alignment], so that a gear's code can be chosen at its spawn.
func (v *View) piece(r *residence, p Place) *Instance {
	box := v.root.inBytes(v.box)
	in := &Instance{box: box, pitch: box.Width(), lead: v.offset() % Alignment}
	for (r.frame.Width()-in.pitch)%Alignment != 0 {
		in.pitch += int(v.root.elem.Size())
	}
	in.owner, in.place = r, p
	in.bytes.Store(int64(in.lead + in.span(box)))
	return in
}

// missing is about how many bytes of the box p lacks. It does not block.
func (r *residence) missing(p Place, box Box) int {
	if !r.mu.TryLock() {
		return box.size()
	}
	defer r.mu.Unlock()
	bytes := box.size()
	has := func(part Box) { bytes -= part.size() }
	r.zeros.each(box, has)
	for in := range r.over(box) {
		if in.place == p {
			in.current.each(box, has)
		}
	}
	return max(bytes, 0)
}

// Locate returns where on a device c's kernel has m, which is or lies in one of its
// data gears: the address, and the elements from row to row. Both are 0 if m has no bytes.
func (c *Context) Locate(m *Meta, p Place) (address uint64, stride int) {
	if m.Bytes() == 0 {
		return 0, 0
	}
	holder := c.find(m)
	for i := 0; holder == nil || !holder.OnDevice(); i++ {
		if outer, inner, related := boxes(c.accesses[i].Meta, m); related && outer.contains(inner) {
			holder = &c.accesses[i]
		}
	}
	in := holder.Instance(p)
	_, box := m.locate()
	return in.address + uint64(in.offset(box)), in.pitch / int(m.elem.Size())
}

// At is the argument's value for a kernel at p, where its data has been staged.
func (a *Arg) At(p Place) uint64 {
	switch m := a.Meta; {
	case a.IsData():
		return m.Address(p)
	case m != nil && m.Gapped() && m.Bytes() > 0:
		return uint64(m.view().instance(p).pitch) / uint64(m.elem.Size())
	}
	return a.Word
}
