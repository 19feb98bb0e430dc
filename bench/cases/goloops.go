package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/internal/parallel"
)

// gccPeer is the loops of peers/gcc.cpp.
func gccPeer(target float64) harness.Peer {
	return harness.Peer{Name: "gcc", Target: target, Modes: []string{"256-bit", "512-bit", "serial"}, Program: gcc}
}

// loopTrial times parallel.For over work that fills result.
func loopTrial[T any](result []T, n, grain int, part func(lo, hi int)) harness.Trial {
	return harness.Trial{
		Start:  func() error { parallel.For(n, grain, part); return nil },
		Result: func() ([]byte, error) { return harness.Bytes(result), nil },
	}
}
