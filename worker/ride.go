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
	stall    = leaseTerm
)

// waveGear allows for the timing of gears, lest a trace show waves that are its own doing.
func (p *Pool) waveGear() time.Duration {
	const timing = 120 * time.Nanosecond
	if p.graph.Timed() {
		return waveGear + timing
	}
	return waveGear
}

// smallGear is the longest average time that is worth a wave. One worker links for
// all, so the more there are, the longer a gear must be for that to keep up.
func (p *Pool) smallGear() time.Duration {
	return min(max(time.Duration(len(p.workers))*750*time.Nanosecond, 4*time.Microsecond), 12*time.Microsecond)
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
	w.followProfiler(t)
	for moved, tried, settled := t, t, t; r.Riding() && !w.pool.posted() && t-p.lookedAround < fairness; {
		impatient := t-tried > lateness
		progress := r.Ride(impatient)
		switch t = now(); {
		case progress:
			// The lease keeps the others from linking, also between two waves.
			p.leased = w.pool.lease.claim(w.number, t, false)
			moved, tried = t, t
		case t-moved > stall:
			r.BreakWave()
		case impatient && r.Starved():
			// The spawner is waiting for these gears to end, or for this core.
			r.Settle()
			runtime.Gosched()
			tried = t
		case impatient:
			tried = t
		}
		if t-settled > stall/2 {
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
	p.steps, p.since, p.hoards, p.drainBy = 0, t, false, t+drainTime
	p.each = w.pool.smallGear() // until it has timed some
	return true
}
