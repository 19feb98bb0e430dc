package worker

import (
	"runtime"
	"time"
)

const (
	// Gears that take waveGear in an express run gain from a wave. They have to do
	// so for waveProof, since a few may be slow for want of a warm cache.
	waveGear  = 90 * time.Nanosecond
	waveProof = 20 * time.Microsecond
	// A rider waits for lateness before it does the work of others, and for stall
	// before it breaks the wave, behind which there may be gears that are ready.
	lateness = 3 * time.Microsecond
	stall    = 50 * time.Microsecond
)

// express runs gears straight from the intake, and times them.
func (w *cpu) express() (ran int) {
	p := &w.pace
	began := now()
	ran = w.runner.Express(min(max(int(waveProof/2/max(p.each, 1)), minStride), 4*maxStride))
	if took := now() - began; took < time.Duration(ran)*waveGear {
		p.slowFor = 0
	} else if ran > 0 {
		p.slowFor += min(took, waveProof/2)
	}
	return ran
}

// beginWave reports whether the express runs called for a wave, and it has ridden one.
func (w *cpu) beginWave() bool {
	workers := len(w.pool.workers)
	if w.pace.slowFor < waveProof || len(w.runner.Ready) > 0 || !w.wantsWave() || !w.runner.BeginWave(workers) {
		return false
	}
	w.pace.slowFor = 0
	w.pool.want(workers - 1)
	return w.ride()
}

// ride takes part in a wave, if there is one, until it is time to look around.
func (w *cpu) ride() bool {
	r, p := w.runner, &w.pace
	if !r.JoinWave() {
		return false
	}
	t := now()
	for moved, tried, settled := t, t, t; r.Riding() && !w.pool.inbox.filled() && t-p.lookedAround < fairness; {
		impatient := t-tried > lateness
		progress := r.Ride(impatient)
		switch t = now(); {
		case progress:
			// The lease keeps the others from linking, also between two waves.
			p.leased = w.pool.lease.claim(w.number, t, false)
			if moved = t; !impatient {
				tried = t
			}
		case t-moved > stall:
			r.BreakWave()
		case impatient:
			tried = t
		}
		if t-settled > stall {
			r.Settle()
			settled = t
		}
	}
	r.LeaveWave()
	r.Settle()
	if t-p.lookedAround >= fairness && len(r.Ready) == 0 {
		runtime.Gosched()
		t = now()
		p.lookedAround = t
	}
	p.steps, p.since, p.hoards, p.draining = 0, t, false, true
	return true
}
