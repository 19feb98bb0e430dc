package kernels

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// A gear that is to be skipped may never end on what a failed one leaves behind.
func TestNoKernelRunsOnWhatAFailedOneLeft(t *testing.T) {
	const n, at = 3000, 1500
	for name, tune := range map[string]func(*cuda.Settings){
		"fused on the CPU": nil,
		"fused":            func(s *cuda.Settings) { s.Eager, s.Linger = true, 5*time.Millisecond },
		"streamed":         func(s *cuda.Settings) { s.StreamBytes = 512 },
	} {
		t.Run(name, func(t *testing.T) {
			options := []gears.Option{gears.WithCPUs(2)}
			if tune != nil {
				options = append(options, gears.WithPreferred(gears.GPU), cudaworker.Required(simcuda.New(simcuda.Config{}).Option(), tune))
			}
			rt := start(t, options...)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			// The last run finds whether a failure word was left set.
			for _, failsAt := range []int{-1, at, -1} {
				values := make([]uint32, n)
				a := gears.FromSlice(rt, values)
				together(rt, a, func() {
					rt.Go(tripGear(failsAt, a, a).Iterate(n))
					rt.Go(keepOddGear(a, a).Iterate(n))
					rt.Go(makeOddGear(a).Iterate(n))
				})
				got, err := a.Take(ctx)
				failed, _ := errors.AsType[*gears.Error](err)
				if failsAt < 0 && (err != nil || got[at] != 7^0xf0) || failsAt >= 0 && (failed == nil || failed.Gear != "trip") {
					t.Fatalf("with trip at %d, the error is %v", failsAt, err)
				}
			}
			must(t, rt.Close())
		})
	}
}
