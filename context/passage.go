package context

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// This file is coherence's side of streaming. A device cuts the extent of a [Chain]
// into slabs across its slowest axis, and uploads, computes and downloads one slab
// after another.

// A Passage is an array of which each slab uses only its own part.
type Passage struct {
	Pitch   int    // bytes for each index on the axis
	Address uint64 // on the device
	Upload  bool   // each part has to be uploaded before its kernels run

	meta   *Meta
	place  Place
	writer *Context // the last member to write it, if any does

	mu         sync.Mutex
	wanted     atomic.Bool
	downloaded regions
	up, down   *Event // for meta gears
}

// Axis returns the slowest dimension in which the extent is more than 1, and that side.
func (e Index) Axis() (axis, side int) {
	switch {
	case e.Z > 1:
		return 2, e.Z
	case e.Y > 1:
		return 1, e.Y
	}
	return 0, e.X
}

// pitch returns the bytes of m for each index on the axis, or 0 if a slab of c
// may use more than its own part.
func (c *Context) pitch(m *Meta) (bytes int) {
	axis, _ := c.Extent().Axis()
	args := c.Args()
	for _, f := range c.Footprints() {
		if args[f.Arg].Meta != m {
			continue
		}
		if f.Rank != axis+1 || !f.OwnIndex {
			return 0
		}
		bytes = m.elementBytes()
		for _, side := range args[f.Arg+1:][:axis] {
			bytes *= int(side.Word)
		}
	}
	return bytes
}

// onlyOnHost reports whether the access needs every byte uploaded to p.
func (a Access) onlyOnHost(p Place) bool {
	m := a.Meta
	return a.Mode&In != 0 && m.Bytes() > 0 && !m.blank.Load() &&
		m.reside().summary.Load()&(wholeBit(hostPlace)|anyBit(p)) == wholeBit(hostPlace)
}

// Streamable returns the bytes that an admitted gear could have uploaded to p
// slab by slab.
func (c *Context) Streamable(p Place) (bytes int) {
	for _, a := range c.accesses {
		if !c.viewed && a.onlyOnHost(p) && c.pitch(a.Meta) > 0 {
			bytes += a.Meta.Bytes()
		}
	}
	return bytes
}

// Sound reports whether c, as the next member, would find the values that it needs.
func (ch *Chain) Sound(c *Context) bool {
	return !c.viewed && !slices.ContainsFunc(c.accesses, func(a Access) bool {
		f := a.Meta.failure.Load()
		return f != nil && (f.final || a.Mode.needsValue() && ch.lastWriter(a.Meta, len(ch.Gears)) < 0)
	})
}

// Open readies the chain's data at p, but for the uploads that it leaves to the
// passages. Their pitches add up to room at most. Unless it fails, Close follows.
func (ch *Chain) Open(p Place, room int) (passages []*Passage, err error) {
	for a := range ch.data {
		pass := &Passage{meta: a.Meta, place: p, Pitch: ch.pitch(a.Meta)}
		if pass.Pitch > room || a.Meta.Bytes() == 0 {
			pass.Pitch = 0
		}
		if pass.Upload = pass.Pitch > 0 && a.onlyOnHost(p); pass.Upload {
			a.Mode = Out | Proved // room is all that it needs yet
		}
		if !a.Staged(p) {
			if err := a.Stage(p); err != nil {
				return nil, err
			}
		}
		if writer := ch.lastWriter(a.Meta, len(ch.Gears)); writer >= 0 {
			pass.writer = ch.Gears[writer]
		}
		if pass.Address = a.Meta.Address(p); pass.Upload || pass.Pitch > 0 && pass.writer != nil {
			passages, room = append(passages, pass), room-pass.Pitch
		}
	}
	// Only a chain holds two of these locks, and only one at a time may take them.
	// Other readers wait here, and then share the upload.
	g := ch.Gears[0].scope.graph
	g.passing.Lock()
	defer g.passing.Unlock()
	for i, pass := range passages {
		if err := pass.lock(); err != nil {
			for _, locked := range passages[:i+1] {
				locked.meta.reside().mu.Unlock()
			}
			return nil, err
		}
	}
	for _, pass := range passages {
		if pass.Upload {
			pass.up = g.beginTransfer(UploadEvent, pass.meta, p, pass.Bytes())
		}
	}
	return passages, nil
}

// lock keeps all other transfers from the array. It leaves it locked after an error too.
func (pass *Passage) lock() (err error) {
	m := pass.meta
	r := m.reside()
	r.mu.Lock()
	r.await(r.frame)
	// Another reader may have uploaded a part meanwhile, which its kernel is using now.
	if device := &r.replicas[pass.place]; pass.Upload && len(device.current) > 0 {
		pass.Upload, err = false, r.fetch(m, device, r.frame)
		r.await(r.frame)
		r.summarise(m)
	}
	if pass.Upload {
		r.locking.note(m, pass.place, m.Bytes())
	}
	return err
}

// pitch is that of m in every member that uses it, or 0.
func (ch *Chain) pitch(m *Meta) (bytes int) {
	for _, c := range ch.Gears {
		if c.declared(m)&InOut == 0 {
			continue
		}
		if bytes = c.pitch(m); bytes == 0 {
			break
		}
	}
	return bytes
}

// Bytes is the size of the whole array.
func (pass *Passage) Bytes() int { return pass.meta.Bytes() }

// Written reports whether a member writes the array.
func (pass *Passage) Written() bool { return pass.writer != nil }

// Host returns a region of the host's copy, for a passage that is to be uploaded
// or is wanted.
func (pass *Passage) Host(r Region) []byte { return pass.meta.hostBytes(r) }

// Wanted reports whether the result is to be downloaded, since somebody is known
// to need it on the host. That may come to be known at any moment.
func (pass *Passage) Wanted() bool {
	if pass.writer == nil || pass.wanted.Load() {
		return pass.writer != nil
	}
	pass.mu.Lock()
	defer pass.mu.Unlock()
	m := pass.meta
	if pass.wanted.Load() || !pass.writer.feedsHost(m) {
		return pass.wanted.Load()
	}
	r := m.reside()
	if _, err := r.allocate(m, hostPlace); err != nil {
		return false // the reader will meet that error itself
	}
	r.locking.note(m, pass.place, m.Bytes())
	pass.down = m.scope.graph.beginTransfer(DownloadEvent, m, pass.place, m.Bytes())
	pass.wanted.Store(true)
	return true
}

// feedsHost reports whether a successor of c is going to read all of m on the host.
// A body may hold data only to hand it to its children, so it has to have read it before.
func (c *Context) feedsHost(m *Meta) bool {
	e := (*edge)(atomic.LoadPointer(&c.onEnd))
	for looked := 0; e != nil && looked < maxCandidates; e, looked = e.next, looked+1 {
		switch next, mode := e.to, e.to.declared(m); {
		case next.role == visitRole && mode&wholly != 0 && next.pending.Load() == visitWaiting:
			return true
		case next.role == gearRole && !next.mayLaunch() && mode&In != 0 && next.refusal == nil:
			if next.detailed && next.detail.kernel != nil || next.name == m.reside().reader && next.name != "" {
				return true
			}
		}
	}
	return false
}

// noteReader is called when c's body asks for m and the host may lack it.
func (m *Meta) noteReader(c *Context, mode Mode) {
	if r := m.residence.Load(); r != nil && mode.needsValue() {
		r.mu.Lock()
		r.reader = c.name
		r.mu.Unlock()
	}
}

// Downloading records that a region of the result is on its way to the host.
func (pass *Passage) Downloading(r Region) {
	pass.mu.Lock()
	defer pass.mu.Unlock()
	pass.downloaded = pass.downloaded.with(r)
}

// Close records where the values are, and leaves each member to end in its turn
// with the error that outcome gives it. If the passages are not complete, every
// member has an error, or the scope is cancelled.
func (ch *Chain) Close(p Place, passages []*Passage, complete bool, began time.Time, outcome func(member int) error) {
	moved := 0
	for _, pass := range passages {
		moved += pass.close(complete, began)
	}
	ch.Gears[0].noteStreamed(moved, time.Since(began))
	passes := func(m *Meta) bool {
		return slices.ContainsFunc(passages, func(pass *Passage) bool { return pass.meta == m })
	}
	ch.conclude(p, passes, began, outcome)
}

// conclude records that the members have run, and written at p all that did not pass.
func (ch *Chain) conclude(p Place, passes func(*Meta) bool, began time.Time, outcome func(member int) error) {
	for a := range ch.data {
		if ch.lastWriter(a.Meta, len(ch.Gears)) >= 0 && !passes(a.Meta) {
			a.Meta.Written(p)
		}
	}
	for i, c := range ch.Gears {
		c.runAhead()
		if err := outcome(i); err != nil {
			c.detail.loop.failure = c.Failure(err)
		}
	}
	if a := &ch.Gears[0].scope.graph.audience; len(a.all) > 0 {
		took, end := time.Since(began), a.time()
		for _, c := range ch.Gears {
			c.RunsOn(NoLane)
			c.Ran(max(end-took, 0), end, len(ch.Gears))
		}
	}
}

func (pass *Passage) close(complete bool, began time.Time) (moved int) {
	m := pass.meta
	r, g := m.reside(), m.scope.graph
	defer r.mu.Unlock()
	defer r.summarise(m)
	host, device := &r.replicas[hostPlace], &r.replicas[pass.place]
	if pass.writer != nil {
		r.wrote(pass.place, m.whole())
		m.revive()
	}
	if !complete {
		g.endTransfer(pass.up, errCutShort)
		g.endTransfer(pass.down, errCutShort)
		return 0
	}
	if pass.Upload {
		device.current = device.current.with(r.frame)
		g.counters.uploads.add(m.Bytes(), began)
		g.endTransfer(pass.up, nil)
		moved += m.Bytes()
	}
	down := 0
	for _, region := range pass.downloaded {
		for _, box := range r.frame.cut(region) {
			host.current = host.current.with(box)
		}
		g.counters.downloads.add(region.Hi-region.Lo, began)
		down += region.Hi - region.Lo
	}
	if pass.down != nil {
		pass.down.Bytes = down // the first slabs may have passed before it was wanted
		g.endTransfer(pass.down, nil)
	}
	return moved + down
}
