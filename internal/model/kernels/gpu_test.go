package kernels

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// small has arrays of a few kilobytes streamed, or none. Gears are fused and
// batched at first sight, with room for few kernels or many.
func small(t *rapid.T) cudaworker.Option {
	bytes := rapid.SampledFrom([]int{64, 256, 0}).Draw(t, "stream bytes")
	linger := rapid.SampledFrom([]time.Duration{0, 5 * time.Millisecond}).Draw(t, "linger")
	composed := rapid.SampledFrom([]int{0, 2}).Draw(t, "composed kernels")
	return func(s *cuda.Settings) {
		s.StreamBytes, s.Eager, s.Linger, s.MaxComposed = bytes, true, linger, composed
	}
}

var simulatedShapes = [][2]int{{1, 1}, {7, 3}, {300, 1}, {33, 9}, {16, 40}, {1100, 1}}

func TestSimulatedGPU(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		p := programs(simulatedShapes, gears.Anywhere).Draw(t, "program")
		sim := simcuda.New(simcuda.Config{Seed: rapid.Uint64().Draw(t, "delays")})
		rt := start(t, gears.WithCPUs(rapid.IntRange(1, 4).Draw(t, "workers")), gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option(), small(t)))
		func() {
			defer finish(t, rt, &total)
			must(t, p.check(rt, newSequential(p)))
		}()
		must(t, sim.Audit())
	})
	t.Logf("%d gears, of which %d were fused, made %d launches", total.Gears, total.Fused, total.Launches)
}

// Chains are fused and streamed among gears that are placed at random.
func TestPlacementOnTwoGPUs(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		p := programs(simulatedShapes, gears.Anywhere).Draw(t, "program")
		seed := rapid.Uint64().Draw(t, "seed")
		one, other := simcuda.New(simcuda.Config{Seed: seed}), simcuda.New(simcuda.Config{})
		rt := start(t, gears.WithCPUs(3), cudaworker.Required(one.Option(), small(t)), cudaworker.IfPresent(other.Option(), small(t)))
		(*context.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(seed, 0)).IntN)
		func() {
			defer finish(t, rt, &total)
			must(t, p.check(rt, newSequential(p)))
		}()
		must(t, errors.Join(one.Audit(), other.Audit()))
	})
	if total.Fused == 0 || total.Launches == 0 {
		t.Errorf("%d gears were fused, and there were %d launches", total.Fused, total.Launches)
	}
}

// keepGPU keeps the driver's context, which is slow to make, alive until the test ends.
func keepGPU(t *testing.T) {
	t.Helper()
	keeper, err := gears.New(cudaworker.Required())
	gputest.Need(t, err)
	t.Cleanup(func() { finish(t, keeper, new(gears.Stats)) })
}

func TestRealGPU(t *testing.T) {
	keepGPU(t)
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		p := programs(append([][2]int{{3001, 3}, {512, 80}}, simulatedShapes...), gears.Anywhere).Draw(t, "program")
		rt := start(t, gears.WithCPUs(4), gears.WithPreferred(gears.GPU), cudaworker.Required(small(t)))
		defer finish(t, rt, &total)
		must(t, p.check(rt, newSequential(p)))
	})
	t.Logf("%d gears, of which %d were fused, made %d launches", total.Gears, total.Fused, total.Launches)
}
