package model_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

// roam checks a program whose gears the runtime places. They are so small that it
// would seldom use a GPU, so mostly it is made to choose at random.
func roam(t *rapid.T, machine model.Machine, started func(), devices ...cudaworker.Option) error {
	machine.GPU, machine.Roaming = true, true
	p := predict(t, machine)
	noneLeft := model.Goroutines(10 * time.Second)
	preferred := rapid.SampledFrom([]gears.Device{gears.Anywhere, gears.Anywhere, gears.GPU}).Draw(t, "preferred")
	options := []gears.Option{workers(t), gears.WithPreferred(preferred)}
	for _, device := range devices {
		add, limit := cudaworker.IfPresent, 1<<30
		if machine.Flaky {
			add = cudaworker.Required // so that no failure strikes its start
		}
		if rapid.Bool().Draw(t, "scarce") {
			limit = p.WorkingSet + rapid.IntRange(1, 500).Draw(t, "spare")
		}
		options = append(options, add(device, cudaworker.MemoryLimit(limit)))
	}
	rt, err := audit.Start(t, options...)
	must(t, err)
	if seed := rapid.Uint64().Draw(t, "placement"); seed%4 != 3 {
		(*context.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(seed, 0)).IntN)
	}
	started()
	return errors.Join(p.Check(rt), noneLeft())
}

func TestPlacementOnUpToThreeGPUs(t *testing.T) {
	var launches [3]int
	rapid.Check(t, func(t *rapid.T) {
		var sims []*simcuda.Device
		var devices []cudaworker.Option
		for i := range rapid.IntRange(1, len(launches)).Draw(t, "GPUs") {
			sims = append(sims, simcuda.New(simulator(rapid.Uint64().Draw(t, "delays"))))
			devices = append(devices, sims[i].Option())
		}
		must(t, roam(t, model.Machine{}, func() {}, devices...))
		for i, sim := range sims {
			must(t, sim.Audit())
			launches[i] += sim.Calls("Launch")
		}
	})
	if min(launches[0], launches[1], launches[2]) == 0 {
		t.Errorf("the GPUs had %v launches", launches)
	}
}

func TestLosingOneOfTwoGPUs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frail, sound := simcuda.New(simulator(rapid.Uint64().Draw(t, "delays"))), simcuda.New(simulator(0))
		strike := func() { frail.FailCall(simcuda.AnyMethod, rapid.IntRange(1, 200).Draw(t, "call"), cuda.LaunchFailed) }
		err := roam(t, model.Machine{Flaky: true}, strike, frail.Option(), sound.Option())
		must(t, err, frail.Audit(), sound.Audit())
	})
}

func TestTwoWorkersOnOneRealGPU(t *testing.T) {
	// This runtime keeps the driver's context alive, which is slow to make.
	keeper, err := gears.New(cudaworker.Required())
	gputest.Need(t, err)
	defer keeper.Close()
	rapid.Check(t, func(t *rapid.T) {
		must(t, roam(t, model.Machine{}, func() {}, cudaworker.GPU(0), cudaworker.GPU(0)))
	})
}
