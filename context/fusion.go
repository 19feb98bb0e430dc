package context

// On the CPU, a [Chain] is fused: the workers share out the first gear's
// iterator, and run every member over one tile of it before they go on to the
// next, so that all but the first find their data in cache. Nothing else
// changes: each member stores its results, and ends in its own turn.
type fusion struct {
	next  *Context // the member after this one, until the first has ended
	needs uint32   // see [Chain.Needs]

	// Set in the first member.
	followers int32
	tile      int // points
}

const (
	// tileBytes of data stay in the first-level cache of any recent core.
	tileBytes = 24 << 10
	// minTile points outweigh the call of a body. Tiles are a multiple of it.
	minTile = 256
	// Fewer points than minFused gain less than it costs to find the chain.
	minFused = 4 * minTile
)

// BeginFusion starts a chain at an admitted gear. It returns the bytes of data
// that the gear goes through, or 0 if nothing is to be fused with it. Otherwise
// the caller goes on to Fuse, and then EndFusion.
func (r *Runner) BeginFusion(c *Context) (bytes int) {
	loop := &c.detail.loop
	if loop.Points < minFused || loop.ahead || !r.chain.Begin(c) {
		return 0
	}
	for _, a := range c.accesses {
		bytes += loop.Points * a.Meta.elementBytes()
	}
	return max(bytes, 1)
}

// Fuse adds the followers that have been linked so far, and reports whether more
// are worth waiting for.
func (r *Runner) Fuse() (open bool) {
	first := r.chain.Gears[0]
	r.workFor(first.scope) // so that Close frees nothing meanwhile
	return !first.scope.cancelled() && r.chain.Grow(func(c *Context) bool {
		return (len(r.chain.Gears) > 1 || first.bringAll()) && c.bringAll()
	})
}

// bringAll readies the host for all that a member does. Members go through this
// in order, after which their bodies find nothing left to do that could fail.
func (c *Context) bringAll() bool {
	for _, a := range c.accesses {
		if !a.Meta.readyOnHost(a.Mode) && a.Meta.useOnHost(a.Mode, a.Meta.whole()) != nil {
			return false
		}
	}
	return true
}

// EndFusion makes RunRange run the whole chain.
func (r *Runner) EndFusion() {
	ch := &r.chain
	defer ch.End()
	if len(ch.Gears) == 1 {
		return
	}
	for i, c := range ch.Gears[1:] {
		c.runAhead()
		c.detail.loop.fusion.needs = ch.Needs(c, i+1)
		ch.Gears[i].detail.loop.fusion.next = c
	}
	pointBytes := 1
	for a := range ch.data {
		pointBytes += a.Meta.elementBytes()
	}
	first := &ch.Gears[0].detail.loop.fusion
	first.followers, first.tile = int32(len(ch.Gears)-1), max(tileBytes/pointBytes/minTile, 1)*minTile
	r.graph.counters.fused.Add(int64(first.followers))
}

// Fused is how many gears a range of the loop runs: 1 without fusion.
func (loop *Loop) Fused() int { return 1 + int(loop.fusion.followers) }

// elementBytes is what one more index adds to the data in use.
func (m *Meta) elementBytes() int {
	if !m.array {
		return 0
	}
	return int(m.elem.Size())
}

// runFused is RunRange for the first member of a chain. A member that fails does
// not stop the others: those that do not need it have to finish.
func (r *Runner) runFused(first *Context, lo, hi int) {
	loop := &first.detail.loop
	for lo < hi {
		var count int
		r.lo, r.hi, count = loop.extent.box(lo, min(hi-lo, loop.fusion.tile))
		if first.scope.cancelled() {
			loop.gather(r, first.scope.cancellation())
			return
		}
		var missing uint32
		for c, bit := first, uint32(1); c != nil; c, bit = c.detail.loop.fusion.next, bit<<1 {
			if own := &c.detail.loop; own.fusion.needs&missing != 0 {
				missing |= bit
			} else if f := r.callBody(c); f != nil {
				own.fail(f, r.lo)
				missing |= bit
			}
		}
		lo += count
	}
}
