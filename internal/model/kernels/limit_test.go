package kernels

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// underLimit runs a program with room for anything from no array to most of them, so
// that its gears are evicted for, pass through a ring, or move to the CPU. The driver
// refuses some allocations as well.
func underLimit(t *rapid.T, shapes [][2]int, total *gears.Stats, driver func() cudaworker.Option) {
	p := programs(shapes, gears.Anywhere).Draw(t, "program")
	limit := p.len()*rapid.SampledFrom([]int{0, 1, 2, 3, 4, 6, 8, 12, 13, 16}).Draw(t, "quarters of an array") + rapid.IntRange(1, 9).Draw(t, "spare")
	options := []gears.Option{gears.WithCPUs(rapid.IntRange(1, 4).Draw(t, "workers")), gears.WithPreferred(gears.GPU)}
	meters := make([]gputest.Meter, rapid.SampledFrom([]int{1, 1, 2}).Draw(t, "GPUs"))
	for i := range meters {
		meters[i].Refuse = rapid.SliceOfN(rapid.IntRange(1, 20), 0, 6).Draw(t, "refused")
		options = append(options, cudaworker.Required(driver(), small(t), cudaworker.MemoryLimit(limit), meters[i].Option()))
	}
	rt := start(t, options...)
	defer finish(t, rt, total)
	if len(meters) > 1 {
		(*context.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "placement"), 0)).IntN)
	}
	must(t, p.check(rt, newSequential(p)))
	for i := range meters {
		must(t, meters[i].Within(limit))
	}
}

func wantEvictions(t *testing.T, total *gears.Stats) {
	t.Helper()
	if t.Logf("%d gears made %d launches and %d evictions", total.Gears, total.Launches, total.Evictions); total.Evictions == 0 {
		t.Error("nothing was evicted")
	}
}

func TestMemoryLimit(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		var sims []*simcuda.Device
		underLimit(t, [][2]int{{7, 3}, {300, 1}, {33, 9}, {16, 30}}, &total, func() cudaworker.Option {
			sims = append(sims, simcuda.New(simcuda.Config{Seed: rapid.Uint64().Draw(t, "delays")}))
			return sims[len(sims)-1].Option()
		})
		for _, sim := range sims {
			must(t, sim.Audit())
		}
	})
	wantEvictions(t, &total)
}

func TestMemoryLimitOnRealGPU(t *testing.T) {
	keepGPU(t)
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		underLimit(t, [][2]int{{33, 9}, {1100, 1}, {3001, 3}, {512, 80}}, &total, func() cudaworker.Option { return cudaworker.GPU(0) })
	})
	wantEvictions(t, &total)
}
