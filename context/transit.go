package context

import (
	"slices"
	"time"
)

// This file is coherence's side of streaming a [Chain] whose data is larger than the
// device. The arrays that it uses slab by slab get no instance there. As far as
// coherence knows, the chain reads and writes them on the host.

// A Transit is an array that passes through a device, a part at a time.
type Transit struct {
	Meta  *Meta
	Pitch int // bytes for each index on the axis

	// What Carry has found a part to need, before its kernels and after:
	upload, clear, download bool
	place                   Place
}

// Pitch returns the bytes of a data gear that each index on the axis has to itself,
// or 0 if a slab of the gear may use more than its own part, or that is not in one piece.
func (c *Context) Pitch(m *Meta) int {
	clashes := func(a Access) bool { return a.Meta.straddles(m) && (a.Mode | c.declared(m)).Writes() }
	if m.Bytes() == 0 || m.Gapped() || slices.ContainsFunc(c.accesses, clashes) {
		return 0
	}
	return c.pitch(m)
}

// Carry readies the chain's data: the transits on the host, and the rest at p. If it
// fails, each member can still run on its own. If not, Deliver follows.
func (ch *Chain) Carry(p Place, transits []Transit) error {
	for a := range ch.data {
		if transitOf(transits, a.Meta) == nil && !a.Staged(p) {
			if err := a.Stage(p); err != nil {
				return err
			}
		}
	}
	for a := range ch.data {
		if t := transitOf(transits, a.Meta); t != nil {
			if err := t.open(ch, a, p); err != nil {
				return err
			}
		}
	}
	return nil
}

func transitOf(transits []Transit, m *Meta) *Transit {
	for i := range transits {
		if transits[i].Meta == m {
			return &transits[i]
		}
	}
	return nil
}

// open is given the chain's first access to the array.
func (t *Transit) open(ch *Chain, a Access, p Place) error {
	m, writer := a.Meta, ch.lastWriter(a.Meta, len(ch.Gears))
	t.place = p
	t.upload = a.Mode&In != 0 && !m.root().blank.Load()
	t.clear = !t.upload && a.Mode != Out|Proved
	t.download = writer >= 0 && (m.IsView() || !Discarded(m, ch.Gears[writer], ch.Gears))
	var mode Mode
	if t.upload {
		mode |= In
	}
	if t.download {
		mode |= Out
	}
	if mode == 0 {
		return nil
	}
	if err := m.useOnHost(mode, m.whole()); err != nil {
		return err
	}
	r := m.root().reside()
	r.mu.Lock()
	defer r.mu.Unlock()
	// With no instance on the device, nothing else would see that it is unlocked.
	if err := r.list(m.root()); err != nil {
		return err
	}
	for _, moves := range [...]bool{t.upload, t.download} {
		if moves {
			r.locking.note(m.root(), p, m.Bytes())
		}
	}
	return nil
}

// part is the bytes of the indices from lo up to hi.
func (t *Transit) part(lo, hi int) Region {
	return Region{min(lo*t.Pitch, t.Meta.Bytes()), min(hi*t.Pitch, t.Meta.Bytes())}
}

// Offset is where the part from an index on lies in the whole data gear. Kernels
// expect its address to be aligned as that is.
func (t *Transit) Offset(lo int) int {
	if v := t.Meta.view(); v != nil {
		return v.offset() + lo*t.Pitch
	}
	return lo * t.Pitch
}

// Enter readies device memory for the kernels of the indices from lo up to hi.
func (t *Transit) Enter(address uint64, lo, hi int) (err error) {
	m, r, start := t.Meta, t.part(lo, hi), time.Now()
	switch g := m.scope.graph; {
	case r.Lo == r.Hi:
	case t.clear:
		err = g.memories[t.place].Zero(address, r.Hi-r.Lo)
	case t.upload:
		upload := func() error { return g.memories[t.place].Upload(address, m.hostBytes(r)) }
		if err = g.watchTransfer(UploadEvent, m, t.place, r.Hi-r.Lo, upload); err == nil {
			g.counters.uploads.add(r.Hi-r.Lo, start)
		}
	}
	return err
}

// Leave brings back what those kernels wrote, unless nothing is going to read it.
func (t *Transit) Leave(address uint64, lo, hi int) (err error) {
	m, r, start := t.Meta, t.part(lo, hi), time.Now()
	if g := m.scope.graph; t.download && r.Lo < r.Hi {
		download := func() error { return g.memories[t.place].Download(m.hostBytes(r), address) }
		if err = g.watchTransfer(DownloadEvent, m, t.place, r.Hi-r.Lo, download); err == nil {
			g.counters.downloads.add(r.Hi-r.Lo, start)
		}
	}
	return err
}

// Deliver is [Chain.Close] for a chain that was carried.
func (ch *Chain) Deliver(p Place, transits []Transit, began time.Time, outcome func(member int) error) {
	ch.conclude(p, func(m *Meta) bool { return transitOf(transits, m) != nil }, began, outcome)
}
