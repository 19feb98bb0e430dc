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
	state atomic.Int64 // the deadline, with the holder's number in the low bits
}

const (
	leaseTerm = 40 * time.Microsecond
	// tinyGear is the longest average time, linking included, that earns it.
	tinyGear = 200 * time.Nanosecond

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
