package worker

import (
	"sync/atomic"
	"time"
)

// A lease keeps a stream of tiny gears on one core. Moving a gear to another
// core costs several cache misses, more than such a gear takes to run, so one
// worker alone is faster than many. While it holds the lease, the others leave
// the intake and its deque alone. It has to renew the lease every few gears, so
// a long or blocking gear holds up the rest for leaseTerm at most.
type lease struct {
	state     atomic.Int64 // the deadline, with the holder's number in the low bits
	lastTrial atomic.Int64 // when the last trial began
}

const (
	leaseTerm = 100 * time.Microsecond
	// tinyGear is the longest average time, overhead included, that earns it.
	tinyGear = 500 * time.Nanosecond
	// The cache misses can make tiny gears look as long as smallGear. So
	// such gears get the lease on trial now and then, to be timed on one core.
	smallGear  = 3 * time.Microsecond
	trialTerm  = 200 * time.Microsecond
	trialEvery = 3 * time.Millisecond

	holderMask = MaxCPUs - 1
	// MaxCPUs is the most workers that a Pool can have.
	MaxCPUs = 1 << 12
)

// holder returns the number of the worker that has the lease, or -1.
func (l *lease) holder(now time.Duration) int {
	if state := l.state.Load(); state > int64(now) {
		return int(state & holderMask)
	}
	return -1
}

// earn reports whether the worker, whose last gears took each on average, has
// the lease now.
func (l *lease) earn(worker int, now, each time.Duration) bool {
	if each > tinyGear {
		last := l.lastTrial.Load()
		switch since := now - time.Duration(last); {
		case each > smallGear:
			return false
		case since > trialEvery:
			l.lastTrial.CompareAndSwap(last, int64(now))
		case since > trialTerm:
			return false
		}
	}
	return l.claim(worker, now)
}

// claim takes or renews the lease, unless another worker has it.
func (l *lease) claim(worker int, now time.Duration) bool {
	state := l.state.Load()
	mine := int(state&holderMask) == worker
	switch {
	case mine && state > int64(now+leaseTerm/2):
		return true // writing less often spares the searchers' caches
	case !mine && state > int64(now):
		return false
	}
	return l.state.CompareAndSwap(state, int64(now+leaseTerm)&^holderMask|int64(worker))
}

// drop gives the lease up, if the worker has it.
func (l *lease) drop(worker int) {
	if state := l.state.Load(); int(state&holderMask) == worker {
		l.state.CompareAndSwap(state, 0)
	}
}
