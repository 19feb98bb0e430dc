package cudaworker

import (
	"errors"
	"slices"

	"github.com/gogears/gogears/context"
)

// preparing is the jobs that lack data or compiled code. Each is seen to on a
// goroutine of its own, which is what overlaps transfers with kernels.
type preparing struct {
	waiting queue
	running int
	// scarce is set when memory has run out. Then nothing more is launched until
	// the earliest waiting job has had the device to itself, to move other data
	// out. So whether a gear fits does not depend on what happened to run early.
	scarce bool
}

const (
	// maxPreparing is enough to keep the bus busy while a module compiles.
	maxPreparing = 3
	inlineBytes  = 4 << 20
)

// attempt launches an admitted gear if it can be, and otherwise makes it wait.
func (l *loop) attempt(j job) error {
	c := j.gear
	k := kernelOf(c)
	if l.endStreamed(c) {
		return nil
	}
	if err := l.Err(); err != nil {
		return err
	}
	if j.err != nil {
		return l.retry(j, functionKey{entry: k.Entry})
	}
	extent := c.Extent()
	idle := extent.X == 0 || extent.Y == 0 || extent.Z == 0
	if l.mustWait(j, k, idle) {
		return nil
	}
	if idle {
		l.runner.Started()
		l.skip(c)
		return nil
	}

	if enqueue, ok := k.Code.(library); ok {
		if !l.staged(&j) {
			l.postpone(j, functionKey{})
		} else if j.err == nil {
			l.callLibrary(c, enqueue)
		} else {
			return l.retry(j, functionKey{})
		}
		return nil
	}
	if l.stream(j) {
		return nil
	}

	lay, key, err := l.layoutOf(k, extent)
	if err != nil {
		return err
	}
	if lay.function == nil || !l.staged(&j) {
		l.postpone(j, key)
		return nil
	}
	if j.err != nil {
		return l.retry(j, key)
	}
	return l.launch(c, k, lay.function, &lay.geometry)
}

// staged reports whether the job's data needs no goroutine: it is in place, or
// so small that it has just been seen to, perhaps with an error.
func (l *loop) staged(j *job) bool {
	// A prepared job's outputs have room, but count as staged only once written.
	if j.prepared || l.preparing.scarce {
		return j.prepared
	}
	missing, bytes := 0, 0
	for _, a := range j.gear.Accesses() {
		if !a.Staged(l.place) {
			missing++
			// Room alone is found quickly, and in time to fuse with the producer.
			if a.Mode != context.Out|context.Proved {
				bytes += a.Meta.Bytes()
			}
		}
	}
	// With nothing to overlap, more is not worth a goroutine's wake-up either.
	if bytes > quickBytes && (bytes > inlineBytes || l.flights.airborne > 0 || len(l.ready) > 0 || l.preparing.running > 0) {
		return false
	}
	if missing > 0 {
		j.err = l.stage(j.gear)
	}
	return true
}

func (d *device) stage(c *context.Context) error {
	for _, a := range c.Accesses() {
		if !a.Staged(d.place) {
			if err := a.Stage(d.place); err != nil {
				return err
			}
		}
	}
	return nil
}

// retry returns the job's error, unless waiting may cure it.
func (l *loop) retry(j job, key functionKey) error {
	if j.alone || !errors.Is(j.err, context.ErrOutOfMemory) {
		return j.err
	}
	l.preparing.scarce = true
	l.postpone(j, key)
	return nil
}

func (l *loop) postpone(j job, key functionKey) {
	l.preparing.waiting.push(job{gear: j.gear, rank: j.rank, key: key, function: l.functions.loaded[key]})
}

func (l *loop) startPreparing() {
	p := &l.preparing
	for len(p.waiting) > 0 && p.running < maxPreparing {
		if p.scarce && (p.running > 0 || l.flights.airborne > 0 || len(l.ready) > 0) {
			return
		}
		j := p.waiting.pop()
		j.prepared, j.alone = true, p.scarce
		p.running++
		go l.prepare(j)
	}
}

// prepare runs beside the loop, and posts the job back to it.
func (d *device) prepare(j job) {
	defer func() { d.loop.post(j) }()
	if j.gear.Cancelled() {
		return
	}
	if j.function == nil && j.key.entry != nil {
		j.err = d.use(func() (err error) {
			j.function, err = d.load(kernelOf(j.gear), j.key.sliced)
			return err
		})
		if j.err != nil {
			return
		}
	}
	j.err = d.stage(j.gear)
	if j.alone && errors.Is(j.err, context.ErrOutOfMemory) && d.couldFit(j.gear) {
		j.err = d.makeRoom(j.gear)
	}
}

// makeRoom moves other data out until c's can be staged.
func (d *device) makeRoom(c *context.Context) error {
	for _, in := range d.graph.AppendInstances(nil, d.place) {
		if slices.ContainsFunc(c.Accesses(), func(a context.Access) bool { return a.Instance(d.place) == in }) {
			continue
		}
		if err := in.Evict(); err != nil {
			return err
		}
		if err := d.stage(c); !errors.Is(err, context.ErrOutOfMemory) {
			return err
		}
	}
	// What was in the way may have been released meanwhile.
	return d.stage(c)
}

func (d *device) couldFit(c *context.Context) bool {
	var bytes uint64
	for _, a := range c.Accesses() {
		bytes += uint64(a.Meta.Bytes())
	}
	return bytes <= d.properties.Memory
}
