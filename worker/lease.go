package worker

import (
	"sync/atomic"
	"time"
)

// A lease reserves the intake for one worker, so that the graph empties and small
// gears can run with no edges. The holder has to renew it every few gears, so a
// long or blocking gear holds up the rest for leaseTerm at most.
//
// Moving a tiny gear to another core costs more than running it. So a holder of
// such gears also hoards: the others leave its deque alone.
type lease struct {
	state atomic.Int64 // the deadline, with hoarding and the holder's number in the low bits
}

const (
	leaseTerm = 100 * time.Microsecond
	// tinyGear is the longest average time, overhead included, that earns it for good.
	// Longer gears earn it for a wave. Even where that comes to nothing, they have been
	// timed on one core, and may turn out tiny without their cache misses.
	tinyGear = 500 * time.Nanosecond

	// MaxCPUs is the most workers that a Pool can have.
	MaxCPUs    = 1 << 12
	holderMask = MaxCPUs - 1
	hoarding   = MaxCPUs
)

// holder returns the number of the worker that has the lease, or -1.
func (l *lease) holder(now time.Duration) int {
	if state := l.state.Load(); state > int64(now) {
		return int(state & holderMask)
	}
	return -1
}

// hoarder is the holder if that hoards, or else -1.
func (l *lease) hoarder(now time.Duration) int {
	if l.state.Load()&hoarding == 0 {
		return -1
	}
	return l.holder(now)
}

// abandoned reports whether a hoarder has let the lease lapse without dropping it.
func (l *lease) abandoned(now time.Duration) bool {
	state := l.state.Load()
	return state&hoarding != 0 && state <= int64(now)
}

// claim takes or renews the lease, unless another worker has it.
func (l *lease) claim(worker int, now time.Duration, hoard bool) bool {
	state, terms := l.state.Load(), int64(worker)
	if hoard {
		terms |= hoarding
	}
	switch {
	case state&(hoarding|holderMask) == terms && state > int64(now+leaseTerm/2):
		return true // writing less often spares the searchers' caches
	case int(state&holderMask) != worker && state > int64(now):
		return false
	}
	return l.state.CompareAndSwap(state, int64(now+leaseTerm)&^(hoarding|holderMask)|terms)
}

// drop gives the lease up, if the worker has it.
func (l *lease) drop(worker int) {
	if state := l.state.Load(); int(state&holderMask) == worker {
		l.state.CompareAndSwap(state, 0)
	}
}
