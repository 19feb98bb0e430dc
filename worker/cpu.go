package worker

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/gogears/gogears/context"
)

// cpu is one worker of a Pool.
type cpu struct {
	pool    *Pool
	number  int
	runner  *context.Runner
	wake    chan struct{}
	started bool // guarded by Pool.mu
	pace    pace
	deque   deque
	_       cacheLine
}

// pace is a worker's sense of time. Reading the clock costs as much as a tiny
// gear, so it is read once in a stride of gears, which grows while they are
// short.
type pace struct {
	stride, steps int
	nested        bool          // a child ran in this stride
	endless       bool          // since lookedAround, a gear ran that may be one of an endless series
	leased        bool          // the last stride earned the lease
	since         time.Duration // when the stride began, not counting searches
	lookedAround  time.Duration
}

const (
	maxStride = 64
	// fairness is how long a worker keeps to its newest work before it gives the
	// oldest, and what came from outside, a turn.
	fairness = 500 * time.Microsecond
	// patience is how long a worker searches before it sleeps.
	patience = 50 * time.Microsecond
	// pause is the time between two looks for work.
	pause = time.Microsecond
	// maxSteal bounds how long a thief holds its victim's lock.
	maxSteal = 128
)

// run is the worker's goroutine. A body's panic or Goexit ends the goroutine,
// and a new one takes over, first leaving the loop that the body was in.
func (w *cpu) run(leave *context.Context, searching bool) {
	defer w.pool.graph.Enlist()()
	stopped := false
	defer func() {
		if stopped {
			w.pool.running.Done()
			return
		}
		go w.run(w.runner.Recover(recover()), false)
	}()
	if leave != nil {
		w.runner.Leave(leave)
	}
	if !searching || w.search() {
		w.work()
	}
	stopped = true
}

func (w *cpu) work() {
	r := w.runner
	for {
		if w.pace.steps++; w.pace.steps >= w.pace.stride {
			w.keepPace()
		}
		c := w.next()
		if c == nil {
			if !w.refill() {
				return
			}
			continue
		}
		w.pace.nested = w.pace.nested || c.Nested()
		w.pace.endless = w.pace.endless || c.Endless()
		if c.Loop() == nil {
			r.Run(c)
		} else {
			w.iterate(c)
		}
	}
}

// next returns the most urgent of the Contexts that have just become ready,
// sharing the others, or else the newest in the deque.
func (w *cpu) next() *context.Context {
	r := w.runner
	last := len(r.Ready) - 1
	if last < 0 {
		return w.deque.popNewest()
	}
	c := r.Ready[last]
	if last > 0 {
		w.share(r.Ready[:last])
	}
	r.Ready = r.Ready[:0]
	return c
}

func (w *cpu) share(batch []*context.Context) {
	w.deque.push(batch)
	if w.pace.leased {
		w.pool.Notify() // one searcher is enough to see the lease lapse
	} else {
		w.pool.want(len(batch))
	}
}

// keepPace ends a stride.
func (w *cpu) keepPace() {
	p, t := &w.pace, now()
	took := t - p.since
	p.leased = p.steps >= maxStride/8 && !p.nested && w.pool.lease.earn(w.number, t, took/time.Duration(p.steps))
	if took < fairness/16 {
		p.stride = min(2*p.stride+1, maxStride)
	} else {
		p.stride /= 4
	}
	p.steps, p.nested, p.since = 0, false, t
	w.runner.Settle()
	if t-p.lookedAround > fairness {
		p.lookedAround = t
		w.lookAround()
	}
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
	r.Ready = w.pool.inbox.takeOldest(r.Ready, maxSteal)
	if !w.pace.leased && w.pool.graph.Backlog() > 0 {
		r.Link()
	}
}

// refill finds work for a worker that has run out. It returns false when the
// pool is stopping.
func (w *cpu) refill() bool {
	p, r := w.pool, w.runner
	r.Settle()
	// A batch is worth taking at once; a few records are left to grow.
	switch backlog := p.graph.Backlog(); {
	case w.pace.leased && backlog >= 2*maxStride && !p.inbox.filled.Load():
		w.takeIntake()
		return true
	case backlog >= context.BatchSize && w.mayLink(now()) && r.Link() && len(r.Ready) > 0:
		return true
	}
	p.vigil.Add(oneSearching)
	return w.search()
}

// takeIntake is how the holder of the lease gets its work.
func (w *cpu) takeIntake() {
	ran := w.runner.Express(maxStride)
	if w.pace.steps += ran; ran == 0 {
		w.runner.Link()
	}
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
	for looks := 1; ; looks++ {
		if w.pace.leased {
			if t = w.lagBehind(t); p.graph.Backlog() > 0 && !p.inbox.filled.Load() {
				break
			}
		}
		if w.look(t) {
			break
		}
		if t > giveUp {
			if w.pace.leased = false; !p.sleep(w) {
				return false
			}
			t = now()
			giveUp = t + patience
			continue
		}
		if looks%8 == 0 {
			runtime.Gosched() // the spawner may need this core
		}
		t = spinUntil(t + pause)
	}
	w.pace.since += t - began
	if p.vigil.Add(-oneSearching) < oneSearching && p.hasWork() {
		p.Notify()
	}
	if w.pace.leased && len(w.runner.Ready) == 0 {
		w.takeIntake()
	}
	return true
}

// lagBehind lets a spawner of tiny gears get a batch or two ahead. Close behind,
// the worker would pull each cache line away while it is still being written.
func (w *cpu) lagBehind(t time.Duration) time.Duration {
	g := w.pool.graph
	for last, limit := g.Backlog(), t+leaseTerm/3; t < limit; {
		t = spinUntil(t + 2*pause)
		backlog := g.Backlog()
		if backlog == last || backlog >= 2*context.BatchSize {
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
	if r.Ready = p.inbox.takeOldest(r.Ready, maxSteal); len(r.Ready) > 0 {
		return true
	}
	holder := p.lease.holder(t)
	for i, first := 0, rand.IntN(len(p.workers)); i < len(p.workers); i++ {
		if victim := (first + i) % len(p.workers); victim != holder {
			if r.Ready = p.workers[victim].deque.takeOldest(r.Ready, maxSteal); len(r.Ready) > 0 {
				return true
			}
		}
	}
	// Gears that are linked may all be waiting; ready ones may lie behind them.
	for (holder < 0 || holder == w.number) && len(r.Ready) == 0 && p.graph.Backlog() > 0 && r.Link() {
		holder = p.lease.holder(now())
	}
	return len(r.Ready) > 0
}
