// Package tick times gears. Two readings of Go's monotonic clock cost more than a tiny gear,
// and more than all else that a trace does, so it reads the processor's counter where it can.
package tick

import (
	"math"
	"sync"
	"time"

	"github.com/gogears/gogears/internal/monotonic"
)

// A Clock counts from when it was made, alike on all cores.
type Clock struct {
	epoch  time.Duration
	origin int64
	scale  float64 // nanoseconds in a tick; 0 if the counter is not used
}

// Plain returns a Clock that reads the system's.
func Plain() Clock { return Clock{epoch: monotonic.Now()} }

// Fast returns one that may read the counter. The first call takes a few milliseconds.
func Fast() Clock {
	if scale := calibrated(); scale > 0 {
		return Clock{origin: ticks(), scale: scale}
	}
	return Plain()
}

// Now is no earlier than a reading on another core whose effects the caller has seen.
func (c *Clock) Now() time.Duration {
	if c.scale == 0 {
		return monotonic.Now() - c.epoch
	}
	return time.Duration(float64(ticks()-c.origin) * c.scale)
}

// Roughly is cheaper than Now, and may be early by as long as a cache miss.
func (c *Clock) Roughly() time.Duration {
	if c.scale == 0 {
		return monotonic.Now() - c.epoch
	}
	return time.Duration(float64(looseTicks()-c.origin) * c.scale)
}

// calibrated is good to about one part in 50,000.
var calibrated = sync.OnceValue(func() float64 {
	if !counterIsSound() {
		return 0
	}
	from, fromTicks := both()
	time.Sleep(2 * time.Millisecond)
	to, toTicks := both()
	return float64(to.Sub(from)) / float64(toTicks-fromTicks)
})

// both reads the two clocks at one moment: the least disturbed of several tries.
func both() (t time.Time, at int64) {
	least := int64(math.MaxInt64)
	for range 8 {
		if before, now, after := ticks(), time.Now(), ticks(); after-before < least {
			least, t, at = after-before, now, before+(after-before)/2
		}
	}
	return t, at
}
