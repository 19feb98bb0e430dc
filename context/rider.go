package context

import (
	"math/bits"
	"sync/atomic"

	"github.com/gogears/gogears/internal/release"
)

// A slice is one rider's share of a rank.
type slice struct {
	// turn is the rank's number<<16 | a record's place<<2 | a phase. With an
	// earlier number, the slice is free. The rider moves it on by compare-and-swap,
	// and so learns when the wave has been broken.
	turn atomic.Uint64
	gear *Context // the rider's; it holds that record while the phase is started
	_    cacheLine
	// finished is the last rank in which it ran to its end. The others poll this.
	finished release.Uint64
	_        cacheLine
}

// The phases of a turn.
const (
	next    = iota // the record has not started, or is past the last
	started        // its body may be running
	revoked
)

func turn(rank uint64, record int, phase uint64) uint64 { return rank<<16 | uint64(record)<<2 | phase }

// revoke stops the slice, which starts at the record from. It returns the first
// record that has not ended, and its gear if that has started.
func (s *slice) revoke(rank uint64, from int) (at int, running *Context) {
	was := s.turn.Swap(turn(rank, 0, revoked))
	if was>>16 < rank {
		return from, nil
	}
	if was&3 == started {
		running = s.gear
	}
	return int(was & 0xffff >> 2), running
}

// rider is a Runner's place in a wave.
type rider struct {
	wave *wave // nil if it rides none
	seat uint64
	rank uint64 // all before this one have finished
	gear *Context
}

// Waving reports whether there is a wave that a worker could join.
func (g *Graph) Waving() bool {
	w := g.wave.Load()
	return w != nil && w.open.Load() && w.count() <= maxSlices
}

// JoinWave reports whether r now rides a wave. If so it calls Ride for a while, and
// then LeaveWave.
func (r *Runner) JoinWave() bool {
	for r.graph.Waving() {
		w := r.graph.wave.Load()
		riders := w.riders.Load()
		seat := ^riders & (riders + 1)
		if !w.riders.CompareAndSwap(riders, riders|seat) {
			continue
		}
		r.rider.wave, r.rider.seat = w, seat
		if w.open.Load() {
			r.rider.rank = w.front()
			return true
		}
		r.LeaveWave()
	}
	return false
}

// LeaveWave gives up r's seat.
func (r *Runner) LeaveWave() {
	g, w, seat := r.graph, r.rider.wave, r.rider.seat
	r.rider.wave = nil
	if c := r.rider.gear; c != nil {
		c.clear()
	}
	if w.riders.And(^seat) == seat && !w.open.Load() {
		g.linking.Lock()
		w.forget()
		g.outlet.forget(g.express.lent)
		g.linking.Unlock()
	}
}

// Riding reports whether r's wave is unbroken.
func (r *Runner) Riding() bool { return r.rider.wave.open.Load() }

// Starved reports whether r has come to the end of the planned ranks.
func (r *Runner) Starved() bool { return r.rider.wave.planned.Load() == r.rider.rank }

// BreakWave hands what is left of r's wave to the linker.
func (r *Runner) BreakWave() {
	g := r.graph
	g.linking.Lock()
	g.linkRecords(r, 0)
	g.endLinking(r)
}

// Ride runs a slice, passes a finished rank or plans one, and reports whether it
// could do any of those. An impatient rider also takes the slices of those who are
// late. As with Run, a panic passes through it.
func (r *Runner) Ride(impatient bool) (progress bool) {
	w, number := r.rider.wave, r.rider.rank
	k := w.rank(number)
	h := header(k.header.Load())
	switch {
	case h.number() < number && w.closing.Load() && w.planned.Load() == number:
		r.BreakWave()
		return true
	case h.number() < number:
		return r.plan(impatient)
	case h.number() > number:
		r.rider.rank++
		return true
	}
	riders := w.riders.Load()
	home := bits.OnesCount64(riders & (r.rider.seat - 1))
	impatient = impatient || riders == r.rider.seat
	finished := true
	for i := range h.slices() {
		at := (home + i) % h.slices()
		if k.slices[at].finished.Load() >= number {
			continue
		}
		if (at == home || impatient) && r.runSlice(k, h, at) {
			return true
		}
		if finished = false; !impatient {
			break
		}
	}
	if finished {
		r.rider.rank++
		return true
	}
	return (home >= h.slices() || bits.OnesCount64(riders) < manyRiders) && r.plan(false)
}

func (r *Runner) plan(hurry bool) bool {
	g, w := r.graph, r.rider.wave
	room := func() bool { return w.planned.Load() < r.rider.rank+uint64(len(w.ranks)) && !w.closing.Load() }
	if !room() || !g.linking.TryLock() {
		return false
	}
	planned := w.open.Load() && room() && g.planRank(w, w.count(), hurry)
	g.linking.Unlock()
	return planned
}

// runSlice reports whether the slice was free.
func (r *Runner) runSlice(k *rank, h header, i int) bool {
	s, number := &k.slices[i], h.number()
	from, to := h.bounds(i)
	if was := s.turn.Load(); was>>16 >= number || !s.turn.CompareAndSwap(was, turn(number, from, next)) {
		return false
	}
	if r.rider.gear == nil {
		r.rider.gear = newContext() // no ref may name it, since its id changes outside the lock
	}
	c := r.rider.gear
	s.gear = c
	r.lo, r.hi = Index{}, Index{1, 1, 1}
	for at := from; at < to; at++ {
		rec := &k.records[at]
		c.id, c.scope, c.accesses = k.firstID+uint64(at), rec.scope, c.accesses[:0]
		c.fillFrom(rec, k.accesses[:])
		r.workFor(c.scope)
		if !rec.mayRun(k.accesses[:]) || c.scope.cancelled() || !s.turn.CompareAndSwap(turn(number, at, next), turn(number, at, started)) {
			r.BreakWave()
			return true
		}
		r.Started()
		f := r.callBody(c)
		if f != nil || !r.left.empty() || !s.turn.CompareAndSwap(turn(number, at, started), turn(number, at+1, next)) {
			r.dismount()
			r.finish(c, f)
			return true
		}
		r.ended++
		clear(c.accesses)
	}
	s.finished.Publish(number)
	return true
}

// dismount leaves r's running gear in the graph, for r to end.
func (r *Runner) dismount() {
	r.BreakWave()
	r.rider.gear = nil
}
