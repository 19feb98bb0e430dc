package cudaworker

import (
	"time"

	"github.com/gogears/gogears/context"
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
	if st.job != nil || j.prepared || j.streamed || l.preparing.scarce || c.Footprints() == nil ||
		c.Streamable(l.place) < st.leastBytes || !l.settled(c) || !st.chain.Begin(c) {
		return false
	}
	accept := func(next *context.Context) bool { return st.chain.Sound(next) && l.settled(next) }
	for began := time.Now(); st.chain.Grow(accept) && len(l.ready) == 0 && !l.mail.Load() && time.Since(began) < streamLinger; {
		continue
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
	st.job, st.slabs.kernels = c, quietest.handle
	l.preparing.running++
	go func() {
		_ = st.run(l.device) // each gear will meet that error itself, if it lasts
		l.post(job{gear: c, rank: j.rank, streamed: true})
	}()
	return true
}

func kernelOf(c *context.Context) *worker.Kernel {
	k, _ := c.Kernel().(*worker.Kernel)
	return k
}

func keyOf(c *context.Context) functionKey { return functionKey{entry: kernelOf(c).Entry} }

// settled reports whether no flight that c would have to follow is airborne.
func (l *loop) settled(c *context.Context) bool {
	var needs positions
	for _, a := range c.Accesses() {
		if a.OnDevice() {
			l.addNeeds(&needs, a)
		}
	}
	return needs == positions{}
}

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
	st.chain.Close(d.place, passages, complete, began, func(i int) error {
		fault := st.faults.read(&st.slots[i])
		if fault != nil {
			st.faults.reset(d, &st.slots[i])
		}
		if err != nil {
			return err
		}
		return fault
	})
	return nil
}

// load compiles the members' kernels. The context is current.
func (st *streamer) load(d *device) (err error) {
	for i, c := range st.chain.Gears {
		st.slots[i] = flight{slot: i, kernel: kernelOf(c)}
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
