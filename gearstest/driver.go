package gearstest

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/gogears/gogears/gearstest/internal/census"
)

// The driver measures time in ticks of its own, so that a machine that stalls does not
// make a program look stuck.
const (
	tick = time.Millisecond
	// settling is how long something may compute before others go on beside it. It may be
	// spinning until they do.
	settling = 100 * tick
	// A program that is busy gets this many times the patience of one that is blocked.
	busyFactor = 15
)

// The most steps that advance takes.
const (
	forever     = math.MaxInt
	windingDown = 2 * fairness
)

// advance takes steps until done, and reports whether it got there.
func (r *run) advance(done func() bool, steps int) bool {
	for lull, blocked := time.Duration(0), time.Duration(0); steps > 0; {
		members := r.settle()
		switch r.link(); {
		case done():
			return true
		case r.endWait():
			continue
		}
		if candidates := r.candidates(); len(candidates) > 0 {
			r.longestLull, lull, blocked, steps = max(r.longestLull, lull), 0, 0, steps-1
			r.start(r.pick(candidates))
			continue
		}
		if blocked >= r.waitsFor() {
			return false
		}
		pause := min(tick+lull/8, 20*tick)
		if r.listen(pause) {
			continue
		}
		if lull += pause; slices.ContainsFunc(members, func(g census.Goroutine) bool { return !g.Blocked() || g.Expectant() }) {
			pause /= busyFactor
		}
		blocked += pause
	}
	return false
}

// waitsFor is short for a run that is only being cleared away.
func (r *run) waitsFor() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finding != nil {
		return min(r.patience, 20*tick)
	}
	return r.patience
}

// listen reports whether there was news within a time.
func (r *run) listen(d time.Duration) bool {
	select {
	case <-r.news:
		return true
	case <-time.After(d):
		return false
	}
}

func (r *run) link() {
	for r.graph.Backlog() > 0 {
		r.linker.Link()
		r.linker.Flush()
	}
}

// settle returns when every goroutine of the run is blocked. If it had to ask Go, it
// returns what they were doing.
func (r *run) settle() []census.Goroutine {
	limit := settling
	if r.restless {
		limit = tick
	}
	for waited, looks := time.Duration(0), 0; ; {
		r.mu.Lock()
		for _, g := range r.others {
			r.census.Adopt(g.id)
		}
		still, own := r.main.held && r.running == nil, r.running != nil && r.running.checking
		r.mu.Unlock()
		switch grown := r.census.Grown(); {
		case still && !grown:
			r.restless = false
			return nil
		case own:
			r.listen(time.Second)
			continue
		case grown && looks < 10 && (r.crowded || r.census.AwaitQuiet(tick/4)):
			looks++ // what blocks on a channel of its own sends no news
			runtime.Gosched()
		case r.listen(tick):
			continue
		default:
			// A dump may move a running goroutine to another processor, and then those that
			// it starts have ids out of order.
			if waited += tick; waited < 5*tick && waited < limit && !r.crowded && !r.census.AwaitQuiet(tick/4) {
				continue
			}
		}
		members := r.census.Take()
		r.crowded = r.crowded || r.census.Crowded
		if r.restless = slices.ContainsFunc(members, r.busy); !r.restless {
			return members
		}
		if waited >= limit {
			r.hurried = true
			return members
		}
	}
}

// busy counts a body's sleep as its work.
func (r *run) busy(g census.Goroutine) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !g.Blocked() || g.ID == r.worker && g.Expectant()
}
