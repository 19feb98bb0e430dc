package worker

import (
	"runtime"
	"time"

	"github.com/gogears/gogears/context"
)

// pace is a worker's sense of time. Reading the clock costs as much as a tiny
// gear, so it is read once in a stride of gears, which grows while they are
// short.
type pace struct {
	stride, steps int
	nested        bool          // a gear that did not come through the intake ran in this stride
	endless       bool          // since lookedAround, a gear ran that may be one of an endless series
	leased        bool          // the last stride earned the lease
	hoards        bool          // and its gears were tiny
	each          time.Duration // what they took on average
	slowFor       time.Duration // how long express runs have been slow enough for a wave
	drainBy       time.Duration // until when a new lease may wait for the graph to empty
	since         time.Duration // when the stride began, not counting searches
	lookedAround  time.Duration
	askAt         time.Duration // when to ask next whether a profile is being taken
}

const (
	minStride, maxStride = 8, 64
	// fairness is how long a worker keeps to its newest work before it gives the
	// oldest, and what came from outside, a turn.
	fairness = 500 * time.Microsecond
)

// keepPace ends a stride.
func (w *cpu) keepPace() {
	p, t := &w.pace, now()
	took := t - p.since
	p.each = took / time.Duration(p.steps)
	p.hoards = p.each <= tinyGear && p.steps >= minStride
	w.setLeased(!p.nested && (p.hoards || w.wantsWave()) && w.renew(t))
	if took < leaseTerm/2 {
		p.stride = min(2*p.stride+1, maxStride-1)
	} else {
		p.stride /= 4
	}
	p.steps, p.nested, p.since = 0, false, t
	w.runner.Report()
	w.followProfiler(t)
	if t-p.lookedAround > fairness {
		p.lookedAround = t
		w.lookAround()
	}
}

func (w *cpu) wantsWave() bool {
	g := w.pool.graph
	return len(w.pool.workers) > 1 && w.pace.each <= w.pool.smallGear() && g.MayWave() && g.Backlog() >= context.BatchSize
}

func (w *cpu) setLeased(leased bool) {
	if w.pace.leased == leased {
		return
	}
	if w.pace.leased = leased; leased {
		w.pace.drainBy = now() + drainTime
	} else {
		w.pool.lease.drop(w.number)
	}
}

// link links a batch. The time says nothing about how long its gears are.
func (w *cpu) link() bool {
	began := now()
	linked := w.runner.Link()
	w.pace.since += now() - began
	return linked
}

// lookAround puts work that has been waiting ahead of the worker's newest, so
// that an endless chain or goto loop starves nothing.
func (w *cpu) lookAround() {
	r := w.runner
	// Spawners and the device's thread need a core too.
	runtime.Gosched()
	if w.pace.endless {
		w.pace.endless = false
		r.Ready = w.deque.takeOldest(r.Ready, 1)
	}
	w.takePosted()
	if w.pool.lease.holder(w.pace.since) < 0 && w.pool.graph.Backlog() > 0 && !w.pool.graph.Waving() {
		w.link()
	}
}
