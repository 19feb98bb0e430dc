package cases

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/bench/internal/harness"
)

// gccPeer is the loops of peers/gcc.cpp.
func gccPeer(target float64) harness.Peer {
	return harness.Peer{Name: "gcc", Target: target, Modes: []string{"256-bit", "512-bit", "serial"}, Program: gcc}
}

// goLoops is what a Go programmer writes with no framework: a goroutine for each core, of which the
// caller is one, and each takes the next grain of [0, n) until none is left.
func goLoops(n, grain int, part func(lo, hi int)) {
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

// loopTrial times goLoops over work that fills result.
func loopTrial[T any](result []T, n, grain int, part func(lo, hi int)) harness.Trial {
	return harness.Trial{
		Start:  func() error { goLoops(n, grain, part); return nil },
		Result: func() ([]byte, error) { return harness.Bytes(result), nil },
	}
}
