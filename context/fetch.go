package context

import (
	"cmp"
	"slices"
	"time"
)

// This file moves the stale bytes of a [residence]. Every caller holds its lock, and
// has to expect that to be let go on the way.

// A Tiler is a [Memory] that is good at parts of arrays. With any other they move row
// by row, and always by way of the host.
type Tiler interface {
	// Move copies so many rows of so many bytes. One end at least is on the device.
	// With neither an address nor host memory to copy from, it writes zeros.
	Move(to, from Rows, width, count int) error
	// Capacity is about how many bytes data gears may take. It does not block.
	Capacity() int
}

// Rows are one end of a move.
type Rows struct {
	Address uint64 // on the device
	Host    []byte // from the first byte to the last
	Pitch   int    // bytes from one row to the next
}

// await returns when no byte of the box is moving, and reports whether any was.
func (r *residence) await(box Box) (waited bool) {
	for ; slices.ContainsFunc(r.moving, box.overlaps); waited = true {
		r.arrived.Wait()
	}
	return waited
}

// fetch makes the box current in an instance that has room. Readers that need the
// same bytes share one transfer.
func (r *residence) fetch(m *Meta, to *Instance, box Box) error {
	for {
		gap, stale := to.current.firstGap(box)
		if !stale {
			return nil
		}
		if r.await(gap) {
			continue
		}
		from, part, err := r.source(m, to, gap)
		switch {
		case err != nil:
		case from != nil && !r.adjacent(to, from):
			err = r.relay(m, from, part)
		default:
			err = r.carry(m, to, from, part)
		}
		if err != nil {
			return err
		}
	}
}

// source finds some of the gap where it is cheapest. No instance stands for zeros.
func (r *residence) source(m *Meta, to *Instance, gap Box) (from *Instance, part Box, err error) {
	if m.blank.Load() {
		return nil, gap, nil
	}
	if zeros, found := r.zeros.firstPart(gap); found {
		return nil, zeros, nil
	}
	const sameDevice, oneBus, twoBuses, none = 0, 1, 2, 3
	best := none
	for in := range r.over(gap) {
		has, found := in.current.firstPart(gap)
		if !found {
			continue
		}
		cost := oneBus
		if !r.adjacent(to, in) {
			cost = twoBuses
		} else if in.place == to.place {
			cost = sameDevice
		}
		if in.place != hostPlace && r.memory(in).Err() != nil {
			err = r.memory(in).Err()
		} else if cost < best {
			best, from, part = cost, in, has
		}
	}
	if from == nil {
		return nil, gap, cmp.Or(err, ErrDeviceLost)
	}
	return from, part, nil
}

func (r *residence) memory(in *Instance) Memory { return r.scope.graph.memories[in.place] }

// adjacent reports whether one move gets from one instance to the other.
func (r *residence) adjacent(a, b *Instance) bool {
	if a.place != b.place {
		return a.place == hostPlace || b.place == hostPlace
	}
	_, tiles := r.memory(a).(Tiler)
	return tiles
}

// relay brings to the host a box that an instance on a device has.
func (r *residence) relay(m *Meta, from *Instance, box Box) error {
	if _, err := r.allocate(m, hostPlace); err != nil {
		return err
	}
	return r.carry(m, &r.replicas[hostPlace], from, box)
}

// carry makes a box current in one instance from another, or from zeros. No byte of it
// is moving.
func (r *residence) carry(m *Meta, to, from *Instance, box Box) error {
	// Host memory that nobody has written holds zeros already.
	if from != nil || to.place != hostPlace {
		if err := r.transfer(m, to, from, box); err != nil {
			return err
		}
	}
	to.current = to.current.with(box)
	return nil
}

func (r *residence) transfer(m *Meta, to, from *Instance, box Box) error {
	g, device := r.scope.graph, to
	var counter *traffic
	kind := CopyEvent
	switch {
	case to.place == hostPlace:
		device, counter, kind = from, &g.counters.downloads, DownloadEvent
	case from != nil && from.place == hostPlace:
		counter, kind = &g.counters.uploads, UploadEvent
	}
	if counter != nil {
		r.locking.note(m, device.place, box.size())
	}
	target, source, start := to.rows(m, box), from.rows(m, box), time.Now()
	r.moving = append(r.moving, box)
	r.mu.Unlock()
	defer r.arrive(box) // a user's backend may panic, and the callers unlock
	moveBox := func() error { return move(r.memory(device), target, source, box.Width(), box.Height()) }
	if from == nil {
		return moveBox() // it only writes zeros
	}
	err := g.watchTransfer(kind, m, device.place, box.size(), moveBox)
	if err == nil && counter != nil {
		counter.add(box.size(), start)
		g.placer.noteTransfer(to.place, box.size(), start)
	}
	return err
}

// arrive takes the lock again after a transfer.
func (r *residence) arrive(box Box) {
	r.mu.Lock()
	at := slices.Index(r.moving, box)
	r.moving = slices.Delete(r.moving, at, at+1)
	r.arrived.Broadcast()
}

func (in *Instance) rows(m *Meta, box Box) Rows {
	if in == nil {
		return Rows{Pitch: box.Width()}
	}
	first := in.offset(box)
	if in.place == hostPlace {
		return Rows{Host: m.hostBytes(Region{first, first + in.span(box)}), Pitch: in.pitch}
	}
	return Rows{Address: in.address + uint64(first), Pitch: in.pitch}
}

func move(memory Memory, to, from Rows, width, count int) (err error) {
	if to.Pitch == width && from.Pitch == width {
		width, count = width*count, 1
	}
	if tiler, ok := memory.(Tiler); ok && (count > 1 || to.Address != 0 && from.Address != 0) {
		return tiler.Move(to, from, width, count)
	}
	for y := 0; y < count && err == nil; y++ {
		switch at := y * to.Pitch; {
		case to.Host != nil:
			err = memory.Download(to.Host[at:][:width], from.Address+uint64(y*from.Pitch))
		case from.Host != nil:
			err = memory.Upload(to.Address+uint64(at), from.Host[y*from.Pitch:][:width])
		default:
			err = memory.Zero(to.Address+uint64(at), width)
		}
	}
	return err
}

// writeBack brings to the host what it lacks of an instance's bytes, and leaves none of
// them moving. They come from that instance, as a kernel may start to write any other.
func (r *residence) writeBack(m *Meta, in *Instance) error {
	for {
		r.await(in.box)
		if r.freed || m.blank.Load() {
			return nil
		}
		lacking, found := r.hostLacks(in)
		if !found {
			return nil
		}
		if err := r.relay(m, in, lacking); err != nil {
			return err
		}
	}
}

func (r *residence) hostLacks(in *Instance) (box Box, found bool) {
	safe := area{}.withPartOf(r.replicas[hostPlace].current, in.box).withPartOf(r.zeros, in.box)
	in.current.each(in.box, func(part Box) {
		if !found {
			box, found = safe.firstGap(part)
		}
	})
	return box, found
}
