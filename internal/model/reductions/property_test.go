package reductions

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

func start(t rapid.TB, options ...gears.Option) *gears.Runtime {
	rt, err := audit.Start(t, options...)
	if err != nil {
		t.Fatal(err)
	}
	return rt
}

// checkOn closes the runtime, whose failures the program has planned.
func checkOn(t *rapid.T, rt *gears.Runtime, devices ...gears.Device) {
	defer rt.Close()
	if err := programs(devices...).Draw(t, "program").check(t.Context(), rt, func(*sequential) {}); err != nil {
		t.Fatal(err)
	}
}

func workers(t *rapid.T) gears.Option { return gears.WithCPUs(rapid.IntRange(1, 6).Draw(t, "workers")) }

func eager(s *cuda.Settings) { s.Eager, s.StreamBytes = true, 256 }

func TestProgramsOnTheCPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkOn(t, start(t, workers(t)), gears.Anywhere) })
}

func TestProgramsOnASimulatedGPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := simcuda.New(simcuda.Config{Seed: rapid.Uint64().Draw(t, "delays")})
		room := cudaworker.MemoryLimit(rapid.SampledFrom([]int{12 << 10, 1 << 20}).Draw(t, "limit")) // the first holds two long arrays
		checkOn(t, start(t, workers(t), cudaworker.Required(sim.Option(), eager, room)), gears.GPU, gears.CPU, gears.Anywhere)
		if err := sim.Audit(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestProgramsPlacedAtRandomOnTwoGPUs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		sim, room := simcuda.New(simcuda.Config{Seed: seed}), cudaworker.MemoryLimit(12<<10)
		rt := start(t, workers(t), cudaworker.Required(sim.Option(), eager, room), cudaworker.IfPresent(sim.Option(), eager))
		(*context.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(seed, 0)).IntN)
		checkOn(t, rt, gears.Anywhere, gears.GPU, gears.Anywhere, gears.CPU)
		if err := sim.Audit(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestProgramsOnARealGPU(t *testing.T) {
	rt, err := gears.New(cudaworker.Required())
	gputest.Need(t, err)
	defer rt.Close()
	rapid.Check(t, func(t *rapid.T) {
		if err := programs(gears.GPU, gears.CPU, gears.Anywhere).Draw(t, "program").check(t.Context(), rt, func(*sequential) {}); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTheCheckCanFail(t *testing.T) {
	p := program{Length: 300, Way: "spawned", Steps: []step{{Action: "stir", B: 1}, {Action: "add"}}}
	for name, plant := range map[string]func(*sequential){
		"total":   func(m *sequential) { m.totals[0].values[0]++ },
		"element": func(m *sequential) { m.arrays[1].values[299]++ },
		"failure": func(m *sequential) { m.bags[0].failed = true },
	} {
		rt := start(t)
		if p.check(t.Context(), rt, plant) == nil {
			t.Errorf("a wrong %s went unnoticed", name)
		}
		_ = rt.Close()
	}
}

func TestAResidentReductionMovesNothing(t *testing.T) {
	sim := simcuda.New(simcuda.Config{})
	rt := start(t, gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
	defer rt.Close()
	for _, rows := range []int{3, 1100} { // the second has too many parts for a host copy
		total := gears.NewValue[mark](rt, 0)
		run := func() gears.Stats {
			rt.Go(traceGear(1, total).Iterate(1025, rows))
			if err := rt.Wait(t.Context()); err != nil {
				t.Fatal(err)
			}
			return rt.Stats()
		}
		before, after := run(), run()
		if after.Launches != before.Launches+2 || after.Uploads != before.Uploads || after.Downloads != 0 {
			t.Errorf("%d rows: before %+v, after %+v", rows, before, after)
		}
	}
}

func TestALoopOfReductionsReusesItsArrayOnTheGPU(t *testing.T) {
	const rounds = 20
	sim := simcuda.New(simcuda.Config{})
	rt := start(t, gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
	defer rt.Close()
	total := gears.NewValue[mark](rt, 0)
	for range rounds {
		rt.Go(traceGear(1, total).Iterate(1000))
		if err := rt.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if n := sim.Calls("Alloc"); n == 0 || n >= rounds {
		t.Errorf("%d allocations in %d rounds", n, rounds)
	}
}
