package goroutine

import (
	"runtime"
	"sync"
	"testing"
)

func afterGrowingTheStack(depth int) ID {
	if depth == 0 {
		runtime.GC()
		return Current()
	}
	return afterGrowingTheStack(depth - 1)
}

func TestAnIDIsUniqueAndSteady(t *testing.T) {
	const n = 20
	var seen sync.Map
	var alive, all sync.WaitGroup
	alive.Add(n)
	for range n {
		all.Go(func() {
			id := Current()
			if _, taken := seen.LoadOrStore(id, nil); taken || afterGrowingTheStack(10_000) != id {
				t.Errorf("%#x is shared, or has changed", id)
			}
			alive.Done()
			alive.Wait()
		})
	}
	all.Wait()
}
