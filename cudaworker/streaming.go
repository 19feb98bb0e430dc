package cudaworker

import (
	"math/bits"
	"runtime"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/worker"
)

// An element-wise gear whose data is on the host need not wait for all of it. It
// is streamed, with the gears that follow it in a [context.Chain]: slab by slab,
// while later slabs go up the bus and, if the host waits for the result, earlier
// ones come down. That happens beside the loop, in place of preparing the job. The
// gears then come through the loop as usual, with nothing left to launch.
//
// One chain fills the bus, so there is one at a time.
type streamer struct {
	leastBytes int
	job        *context.Context // the first member, until it has come back
	chain      context.Chain
	functions  []*function // of each member, where known
	faults     faults
	slots      [context.MaxChain]flight // stand for the members in faults
	kernels    cuda.Stream
	slabs      slabs
}

const (
	// streamBytes is the least upload that is worth several slabs.
	streamBytes = 1 << 20
	// streamLinger is how long the loop waits for the rest of a chain.
	streamLinger = 50 * time.Microsecond
)

// stream reports whether it has taken the job over.
func (l *loop) stream(j job) bool {
	st, c := &l.streamer, j.gear
	if st.job != nil || j.prepared || j.streamed || c.Footprints() == nil || c.Streamable(l.place) < st.leastBytes {
		return false
	}
	// A producer may have failed while the job waited for room.
	if !l.settled(c) || !st.chain.Sound(c) || !l.mayPass(c) || !l.fitsNow(c) || !st.chain.Begin(c) {
		return false
	}
	cl := new(claim)
	join := func(member *context.Context) bool {
		if member != c && (!l.mayPass(member) || !l.fitsNow(member)) {
			return false
		}
		before := len(cl.instances)
		l.claimFor(cl, member)
		l.room.pin(cl.instances[before:])
		return true
	}
	join(c)
	l.growChain(streamLinger, join)
	go func() {
		_ = st.run(l.device) // each gear will meet that error itself, if it lasts
		l.post(job{gear: c, rank: j.rank, streamed: true, refusals: j.refusals, claim: cl})
	}()
	return true
}

// growChain adds the followers that join finds room for, and makes the streamer busy.
func (l *loop) growChain(linger time.Duration, join func(*context.Context) bool) {
	st := &l.streamer
	accept := func(next *context.Context) bool {
		watches := bits.OnesCount32(st.chain.Needs(next, len(st.chain.Gears)))
		return watches <= worker.Producers && st.chain.Sound(next) && l.settled(next) && join(next)
	}
	for began := time.Now(); st.chain.Grow(accept) && len(l.ready) == 0 && !l.mail.Load() && time.Since(began) < linger; {
		if l.crowded {
			runtime.Gosched()
		}
	}
	for _, member := range st.chain.Gears {
		st.functions = append(st.functions, l.functions.loaded[keyOf(member)])
	}
	quietest := &l.streams[0]
	for i := range l.streams {
		if len(l.streams[i].flights) <= len(quietest.flights) {
			quietest = &l.streams[i]
		}
	}
	st.job, st.kernels = st.chain.Gears[0], quietest.handle
	l.preparing.running++
}

func kernelOf(c *context.Context) *worker.Kernel {
	k, _ := c.Kernel().(*worker.Kernel)
	return k
}

func keyOf(c *context.Context) functionKey { return functionKey{entry: kernelOf(c).Entry} }

// run streams the chain. If it returns an error, nothing has run, and each gear is
// left to try on its own.
func (st *streamer) run(d *device) error {
	if st.job.Cancelled() {
		return nil
	}
	if err := d.use(func() error { return st.load(d) }); err != nil {
		return err
	}
	began := time.Now()
	passages, err := st.chain.Open(d.place, d.staging.wide.bufferBytes)
	if err != nil {
		return err
	}
	complete, err := st.slabs.run(d, st, passages)
	st.chain.Close(d.place, passages, complete, began, st.outcomes(d, err))
	return nil
}

// outcomes gives each member's error, where err is what cut the stream short.
func (st *streamer) outcomes(d *device, err error) func(member int) error {
	faulted := false
	return func(i int) error {
		// A fault also sets the words of the members that need its output.
		fault := st.faults.read(&st.slots[i])
		if faulted = faulted || fault != nil; faulted {
			st.faults.reset(d, &st.slots[i])
		}
		if err != nil {
			return err
		}
		return fault
	}
}

// load compiles the members' kernels. The context is current.
func (st *streamer) load(d *device) (err error) {
	for i, c := range st.chain.Gears {
		st.slots[i] = flight{slot: i, kernel: kernelOf(c)}
		// A kernel might never end on what a failed one has left.
		for needs := st.chain.Needs(c, i); needs != 0; needs &= needs - 1 {
			st.slots[i].producers = append(st.slots[i].producers, &st.slots[bits.TrailingZeros32(needs)])
		}
		if st.functions[i] == nil {
			if st.functions[i], err = d.load(kernelOf(c), false); err != nil {
				return err
			}
		}
	}
	return st.faults.create(d)
}

// streamed is called when the first member has come back.
func (l *loop) streamed() {
	l.preparing.running--
	st := &l.streamer
	for i, f := range st.functions {
		if f != nil {
			l.functions.add(keyOf(st.chain.Gears[i]), f)
		}
	}
	st.chain.End()
	clear(st.functions)
	st.job, st.functions = nil, st.functions[:0]
}

// endStreamed reports whether an admitted gear has been streamed, and if so sends
// it on its way.
func (l *loop) endStreamed(c *context.Context) bool {
	ran, failure := c.RanAhead()
	if !ran {
		return false
	}
	if l.runner.Started(); failure != nil {
		c.Fail(failure, true, nil)
	}
	l.skip(c)
	return true
}

func indexOf(v [3]int) context.Index { return context.Index{X: v[0], Y: v[1], Z: v[2]} }

// launch runs each member on a slab. If there is a moved, it knows where some data
// gears are instead of in their instances.
func (st *streamer) launch(d *device, lo, hi int, moved func(*context.Meta) (uint64, bool)) error {
	whole := st.job.Extent()
	axis, _ := whole.Axis()
	extent := [3]int{whole.X, whole.Y, whole.Z}
	if extent[axis] = min(hi, extent[axis]) - lo; extent[axis] <= 0 {
		return nil
	}
	var origin [3]int
	origin[axis] = lo
	launch := cuda.Launch{Stream: st.kernels}
	var words []uint64
	for i, c := range st.chain.Gears {
		fn, slot := st.functions[i], &st.slots[i]
		g, err := layOut(slot.kernel, indexOf(extent), fn.limits.MaxThreads)
		if err != nil {
			return err
		}
		part := g.start
		for more := true; more; more = part.advance(&g) {
			words = st.faults.appendWords(g.appendRange(appendArgs(words[:0], c, d.place, moved), indexOf(origin), &part), slot)
			launch.Function, launch.Grid, launch.Block, launch.Params = fn.handle, part.grid, part.block, fn.entry.Pack(launch.Params, words)
			if err := d.driver.Launch(&launch); err != nil {
				return err
			}
			d.launches.Add(1)
		}
	}
	return nil
}
