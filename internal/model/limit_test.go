package model_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

// underLimit runs a program with little more memory than its largest gear needs. The
// driver refuses an allocation or two as well, which no gear may notice.
func underLimit(t *rapid.T, options ...cudaworker.Option) {
	p := predict(t, model.Machine{GPU: true, Scarce: true})
	limit := max(p.WorkingSet+rapid.SampledFrom([]int{0, 1, 40, 500, p.WorkingSet}).Draw(t, "spare"), 1)
	meter := &gputest.Meter{Refuse: rapid.SliceOfN(rapid.IntRange(1, 12), 0, 2).Draw(t, "refused")}
	options = append(options, cudaworker.MemoryLimit(limit), meter.Option())
	must(t, run(p, workers(t), gears.WithPreferred(gears.GPU), cudaworker.Required(options...)), meter.Within(limit))
}

func TestMemoryLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := simcuda.New(simulator(rapid.Uint64().Draw(t, "delays")))
		underLimit(t, sim.Option())
		must(t, sim.Audit())
	})
}

func TestMemoryLimitOnRealGPU(t *testing.T) {
	keepGPU(t)
	rapid.Check(t, func(t *rapid.T) { underLimit(t) })
}
