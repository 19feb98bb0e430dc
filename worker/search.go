package worker

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/gogears/gogears/context"
)

const (
	// patience is how long a worker searches before it sleeps.
	patience = 50 * time.Microsecond
	// pause is the time between two looks for work.
	pause = time.Microsecond
	// queueLooks is how many looks a private scope's queue may last, while a worker is free.
	queueLooks = 12
	// maxSteal bounds how long a thief holds its victim's lock.
	maxSteal = 128
)

// refill finds work for a worker that has run out. It returns false when the
// pool is stopping.
func (w *cpu) refill() bool {
	p, r := w.pool, w.runner
	r.Settle()
	if p.graph.Waving() && (w.takePosted() || w.ride()) {
		return true
	}
	// A batch is worth taking at once; a few records are left to grow.
	switch backlog := p.graph.Backlog(); {
	case w.pace.leased && backlog >= 2*maxStride && !p.posted():
		w.takeIntake()
		return true
	case w.takeNear():
		return true
	case backlog >= context.BatchSize && w.mayLink(now()) && (w.takeOver(now()) || w.link() && len(r.Ready) > 0):
		return true
	}
	p.vigil.Add(oneSearching)
	return w.search()
}

func (w *cpu) mayLink(t time.Duration) bool {
	holder := w.pool.lease.holder(t)
	return holder < 0 || holder == w.number
}

// search looks for work, sleeping if need be, until there is some. The worker
// counts as searching when it is called, and no longer when it returns.
func (w *cpu) search() bool {
	p := w.pool
	began := now()
	t, giveUp := began, began+patience
	var watched *context.Scope
	crowded := false
	for looks := 1; ; looks++ {
		if p.graph.Waving() {
			break
		}
		if w.pace.leased && p.onlyIntake() {
			if t = w.lagBehind(t); p.onlyIntake() {
				break
			}
		}
		if looks%queueLooks == 2 {
			watched = w.watchQueues(watched)
		}
		// The lobbies of other cores are left until this one has nothing else to run.
		if w.takeNear() || looks > 2 && !crowded && w.takePosted() || w.look(t) {
			break
		}
		if t > giveUp {
			if w.setLeased(false); !p.sleep(w) {
				return false
			}
			t = now()
			giveUp = t + patience
			continue
		}
		if looks%8 == 1 || crowded {
			// A spawner, or a waiter just woken, may need this core. If one did, more may.
			before := now()
			runtime.Gosched()
			crowded = now()-before > 2*pause && looks%8 != 0
		}
		t = spinUntil(t + pause)
	}
	w.pace.since += t - began
	w.followProfiler(t)
	if p.vigil.Add(-oneSearching) < oneSearching && p.hasWork() {
		p.Notify()
	}
	if w.pace.leased && len(w.runner.Ready) == 0 {
		w.takeIntake()
	}
	return true
}

// watchQueues publishes the scope that it was watching, if that is still queued.
// Otherwise it returns another that is.
func (w *cpu) watchQueues(watched *context.Scope) *context.Scope {
	if watched.Queued() {
		w.runner.Publish(watched)
		return nil
	}
	workers := w.pool.workers
	for i, first := 0, rand.IntN(len(workers)); i < len(workers); i++ {
		if s := workers[(first+i)%len(workers)].runner.Serving(); s.Queued() {
			return s
		}
	}
	return nil
}

func (p *Pool) onlyIntake() bool { return !p.posted() && p.graph.Backlog() > 0 }

// lagBehind lets a spawner of tiny gears get a batch or two ahead. Close behind,
// the worker would pull each cache line away while it is still being written.
func (w *cpu) lagBehind(t time.Duration) time.Duration {
	g := w.pool.graph
	// Each look costs the spawner a cache miss, so they grow further apart.
	for last, wait := g.Backlog(), 2*pause; wait < leaseTerm/4; wait *= 2 {
		t = spinUntil(t + wait)
		backlog := g.Backlog()
		if backlog <= last || backlog >= 4*context.BatchSize || w.pool.posted() {
			break
		}
		last = backlog
	}
	return t
}

func spinUntil(deadline time.Duration) time.Duration {
	for {
		if t := now(); t >= deadline {
			return t
		}
	}
}

func (w *cpu) look(t time.Duration) bool {
	p, r := w.pool, w.runner
	holder := p.lease.holder(t)
	if w.steal(p.lease.hoarder(t)) {
		return true
	}
	if w.takeOver(t) {
		return true
	}
	// Gears that are linked may all be waiting; ready ones may lie behind them.
	for holder < 0 && !w.pace.leased && len(r.Ready) == 0 && p.graph.Backlog() > 0 && w.link() {
		holder = p.lease.holder(now())
	}
	return len(r.Ready) > 0
}

// steal takes from any worker but the spared one.
func (w *cpu) steal(spared int) bool {
	workers, r := w.pool.workers, w.runner
	for i, first := 0, rand.IntN(len(workers)); i < len(workers) && len(r.Ready) == 0; i++ {
		if victim := (first + i) % len(workers); victim != spared {
			r.Ready = workers[victim].deque.takeOldest(r.Ready, maxSteal)
		}
	}
	return len(r.Ready) > 0
}
