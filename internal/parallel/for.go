// Package parallel is the loop that a Go programmer writes with no framework. The examples
// are checked and timed against programs that use it.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For runs a goroutine for each core, of which the caller is one. Each takes the next
// grain of [0, n) until none is left.
func For(n, grain int, part func(lo, hi int)) {
	var next atomic.Int64
	work := func() {
		for {
			lo := int(next.Add(int64(grain))) - grain
			if lo >= n {
				return
			}
			part(lo, min(lo+grain, n))
		}
	}
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+grain-1)/grain) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}
