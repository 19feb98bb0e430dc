//go:build !windows

package monotonic

import "time"

var epoch = time.Now()

// Now is the time since the program started. It reads only the monotonic clock, which is
// half the cost of time.Now.
func Now() time.Duration { return time.Since(epoch) }
