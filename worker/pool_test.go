package worker

import (
	stdcontext "context"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gogears/gogears/context"
)

// Gears arrive at every moment of a worker's way to sleep, and nothing waits on
// them through the runtime, which could hide a lost wake-up.
func TestNoWakeUpIsLostAndAnIdlePoolSleeps(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		g := context.NewGraph(stdcontext.Background(), zerolog.Nop())
		pool := NewPool(g, workers)
		ran := make(chan struct{})
		code := context.Code{Body: func(*context.Call) error { ran <- struct{}{}; return nil }}
		deadline := time.After(time.Minute)
		for i := range 2000 {
			spinUntil(now() + time.Duration(i%100)*patience/50)
			code.Iterated, code.Extent = i%3 == 0, context.Index{X: 1, Y: 1, Z: 1}
			scope := g.Root()
			if i%7 < 2 {
				scope = scope.NewScope(stdcontext.Background()) // closed with the root
			}
			scope.Go(context.NewGear(&code, nil))
			select {
			case <-ran:
			case <-deadline:
				t.Fatalf("with %d workers, gear %d never ran", workers, i)
			}
		}
		for pool.vigil.Load() != int64(workers) {
			select {
			case <-time.After(time.Millisecond):
			case <-deadline:
				t.Fatalf("%d idle workers do not all sleep: %#x", workers, pool.vigil.Load())
			}
		}
		if err := g.Root().Close(); err != nil {
			t.Fatal(err)
		}
		pool.Close()
	}
}
