package worker

import (
	"runtime"
	"time"
)

// This file is what the holder of the lease does.

// drainTime is how long after taking the lease a worker waits for the graph to empty,
// so long as that makes progress.
const drainTime = 10 * leaseTerm

// takeIntake is how the holder gets its work.
func (w *cpu) takeIntake() {
	p, r, g := &w.pace, w.runner, w.pool.graph
	if g.Waving() {
		return
	}
	if p.leased = w.renew(now()); !p.leased {
		return // it has been taken over
	}
	ran := w.express()
	if w.beginWave() {
		return
	}
	if ran == 0 {
		ran = w.drain()
	}
	switch p.steps += ran; {
	case ran > 0 || len(r.Ready) > 0 || g.Backlog() == 0:
	case !p.hoards:
		g.PostponeWaves()
		w.setLeased(false)
	case !w.link():
		// Others are linking, perhaps on a goroutine that needs this core.
		w.setLeased(false)
		runtime.Gosched()
	}
}

func (w *cpu) renew(t time.Duration) bool { return w.pool.lease.claim(w.number, t, w.pace.hoards) }

// express runs gears straight from the intake, and times them.
func (w *cpu) express() (ran int) {
	p := &w.pace
	began := now()
	if ran = w.runner.Express(min(max(int(waveProof/2/max(p.each, 1)), 2), 4*maxStride)); ran == 0 {
		return 0
	}
	took := now() - began
	if p.each = took / time.Duration(ran); p.each < w.pool.waveGear() {
		p.slowFor = 0
	} else {
		p.slowFor += min(took, waveProof/2)
	}
	return ran
}

// drain waits, and helps, while what was linked before the lease comes to its end.
// It returns when w has work, or has begun express runs with so many gears, or gives up.
func (w *cpu) drain() (ran int) {
	p, g := &w.pace, w.pool.graph
	began := now()
	t, moved := began, began
	for last := uint64(0); t < min(moved+leaseTerm/2, p.drainBy) && g.Backlog() > 0 && w.renew(t); t = spinUntil(t + pause) {
		if w.takePosted() || w.steal(w.number) {
			break
		}
		if ran = w.runner.Express(1); ran > 0 {
			break
		}
		if ended, linking := g.Progress(); linking || ended != last {
			last, moved = ended, t
		}
	}
	if p.since += t - began; len(w.runner.Ready) == 0 && ran == 0 {
		p.drainBy = 0
	}
	return ran
}

// takeOver claims the lease of a hoarder that has lost its core between two express
// runs. That is cheaper than linking a batch and earning the lease anew.
func (w *cpu) takeOver(t time.Duration) bool {
	p := w.pool
	if !p.lease.abandoned(t) || !p.graph.Idle() || !p.lease.claim(w.number, t, true) {
		return false
	}
	w.pace.leased, w.pace.hoards, w.pace.each = true, true, tinyGear
	return true
}
