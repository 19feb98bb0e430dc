package cudaworker

import (
	"errors"
	"fmt"

	"github.com/gogears/gogears/context"
)

// preparing is the jobs that lack data or compiled code. Once it has room (room.go),
// each is seen to on a goroutine of its own, which is what overlaps transfers with kernels.
type preparing struct {
	waiting queue
	running int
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
			return l.postpone(j, functionKey{})
		}
		if j.err != nil {
			return l.retry(j, functionKey{})
		}
		l.callLibrary(c, enqueue)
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
		return l.postpone(j, key)
	}
	if j.err == nil {
		j.err = l.classify(l.launch(c, k, lay.function, &lay.geometry))
	}
	if j.err != nil {
		return l.retry(j, key)
	}
	return nil
}

// staged reports whether the job's data needs no goroutine: it is in place, or
// so small that it has just been seen to, perhaps with an error.
func (l *loop) staged(j *job) bool {
	// A prepared job's outputs have room, but count as staged only once written.
	if j.prepared || !l.mayPass(j.gear) {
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
	if missing == 0 {
		return true
	}
	if !l.fitsNow(j.gear) {
		return false
	}
	j.err = l.stage(j.gear)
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

func outOfMemory(err error) bool { return errors.Is(err, context.ErrOutOfMemory) }

// retry returns the job's error, unless waiting may cure it.
func (l *loop) retry(j job, key functionKey) error {
	switch {
	case !outOfMemory(j.err):
		return j.err
	case j.alone:
		return l.turnAway(j, j.err)
	}
	l.refused()
	j.refusals++
	return l.postpone(j, key)
}

// postpone makes a job wait to be prepared, unless its data can never fit.
func (l *loop) postpone(j job, key functionKey) error {
	c, cl := j.gear, new(claim)
	if l.claimFor(cl, c); cl.bytes > l.room.limit {
		l.remeasure()
	}
	if cl.bytes > l.room.limit {
		switch passing := l.claimRing(c); {
		case passing != nil && l.holdUntilSettled(j):
			return nil
		case passing != nil:
			cl = passing
		case !l.Fits(cl.bytes):
			return l.turnAway(j, l.tooLarge(c, cl.bytes))
		}
	}
	l.room.enqueue(cl, j.rank)
	l.preparing.waiting.push(job{
		gear: c, rank: j.rank, streamed: j.streamed, refusals: j.refusals,
		claim: cl, key: key, function: l.functions.loaded[key],
	})
	return nil
}

// turnAway sends a gear to the CPU, or returns the cause if it cannot run there.
func (l *loop) turnAway(j job, cause error) error {
	if !j.gear.CanRunOnCPU() {
		return cause
	}
	if !l.holdUntilSettled(j) {
		l.graph.Log().Info().Str("gear", j.gear.Name()).Err(cause).Msg("gear moved to the CPU")
		l.toCPU(j.gear)
	}
	return nil
}

func (l *loop) tooLarge(c *context.Context, bytes int) error {
	var largest *context.Meta
	for _, a := range c.Accesses() {
		if a.OnDevice() && (largest == nil || a.Meta.Bytes() > largest.Bytes()) {
			largest = a.Meta
		}
	}
	return fmt.Errorf("%w: it needs %d bytes at once, %d of them for %v, but %s",
		context.ErrOutOfMemory, bytes, largest.Bytes(), largest, l.describeRoom())
}

// startPreparing ends a turn of the loop, in which something may have happened.
func (l *loop) startPreparing(progress bool) {
	p, r, e := &l.preparing, &l.room, &l.eviction
	e.stale = e.stale || progress
	for len(p.waiting) > 0 {
		found, alone := l.findRoom()
		r.short = !found
		if !found || p.running >= maxPreparing || p.waiting[0].claim.ring != nil && l.streamer.job != nil {
			return
		}
		j := p.waiting.pop()
		r.dequeue(j.claim)
		r.pin(j.claim.instances)
		j.alone, r.exclusive, r.overtaken = alone, r.exclusive || alone, 0
		e.era, e.stale = e.era+1, true
		for i := 0; alone && i < len(l.streams); i++ {
			l.streams[i].scratch.free(l.device) // no flight is left to use it
		}
		switch {
		case j.claim.ring != nil:
			l.streamRing(j)
		case len(p.waiting) == 0 && p.running == 0 && !alone && l.stream(j):
			r.unpin(j.claim) // it had to wait for room, but has the bus to itself now
		default:
			j.prepared = true
			p.running++
			go l.prepare(j)
		}
	}
	if len(e.victims) > 0 && !l.Busy() {
		e.forget()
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
}
