package model_test

import (
	"errors"
	"flag"
	"runtime/debug"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

// checks is the default number of programs for a property; -rapid.checks overrides it.
var checks = "250"

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", checks); err != nil {
		panic(err)
	}
	m.Run()
}

// run checks one program on a runtime of its own.
func run(p *model.Prediction, options ...gears.Option) error {
	noneLeft := model.Goroutines(10 * time.Second)
	rt, err := gears.New(options...)
	if err != nil {
		return err
	}
	if err := p.Check(rt); err != nil {
		return err
	}
	return noneLeft()
}

func simulator(seed uint64) simcuda.Config {
	return simcuda.Config{Seed: seed, Kernels: model.SimulatedKernels()}
}

func workers(t *rapid.T) gears.Option {
	return gears.WithCPUs(rapid.IntRange(1, 16).Draw(t, "workers"))
}

func predict(t *rapid.T, machine model.Machine) *model.Prediction {
	return model.Predict(model.Programs().Draw(t, "program"), machine)
}

func must(t *rapid.T, errs ...error) {
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestCPU(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { must(t, run(predict(t, model.Machine{}), workers(t))) })
}

func onSimulator(t *rapid.T) {
	sim := simcuda.New(simulator(rapid.Uint64().Draw(t, "delays")))
	must(t, run(predict(t, model.Machine{GPU: true}), workers(t), gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option())), sim.Audit())
	if loads := sim.Calls("LoadModule"); loads > 2 {
		t.Fatalf("%d loads of one module and its sliced variant", loads)
	}
}

func TestSimulatedGPU(t *testing.T) { rapid.Check(t, onSimulator) }

// With the collector off, only Release and Close can free device memory.
func TestWithoutTheCollector(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	rapid.Check(t, func(t *rapid.T) {
		defer debug.FreeOSMemory()
		onSimulator(t)
	})
}

func TestScarceMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := predict(t, model.Machine{GPU: true, Scarce: true})
		config := simulator(rapid.Uint64().Draw(t, "delays"))
		config.Memory = uint64(p.WorkingSet + rapid.IntRange(1, 500).Draw(t, "spare"))
		sim := simcuda.New(config)
		must(t, run(p, workers(t), gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option())), sim.Audit())
	})
}

// The methods that a running worker calls.
var failable = []string{
	simcuda.AnyMethod, "PoolCapacity", "Launch", "Upload", "Download", "Alloc", "Free", "Zero", "AllocHost", "SyncStream", "SyncEvent", "QueryEvent",
	"RecordEvent", "WaitEvent", "CreateEvent", "LoadModule", "Function", "FunctionLimits", "PopContext", "CreateChain", "UpdateChain", "LaunchChain",
}

func TestDriverFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := simulator(rapid.Uint64().Draw(t, "delays"))
		config.Memory = rapid.SampledFrom([]uint64{0, 0, 0, 600, 80000}).Draw(t, "memory")
		sim := simcuda.New(config)
		p := predict(t, model.Machine{GPU: true, Flaky: true})
		noneLeft := model.Goroutines(10 * time.Second)
		rt, err := audit.Start(t, workers(t), gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
		must(t, err)
		for range rapid.IntRange(1, 3).Draw(t, "failures") {
			method := rapid.SampledFrom(failable).Draw(t, "method")
			result := rapid.SampledFrom([]cuda.Result{cuda.Unknown, cuda.OutOfMemory, cuda.IllegalAddress}).Draw(t, "result")
			call := rapid.IntRange(1, 20).Draw(t, "call")
			if method == simcuda.AnyMethod {
				// Three of these could strike PushContext in a row, and then a live context cannot be tidied.
				call, result = rapid.IntRange(1, 500).Draw(t, "any call"), cuda.LaunchFailed
			}
			sim.FailCall(method, call, result)
		}
		must(t, p.Check(rt), noneLeft(), sim.Audit())
	})
}

// keepGPU keeps the driver's context, which is slow to make, alive until the test ends.
func keepGPU(t *testing.T) {
	t.Helper()
	keeper, err := gears.New(cudaworker.Required())
	gputest.Need(t, err)
	t.Cleanup(func() {
		if err := keeper.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestRealGPU(t *testing.T) {
	keepGPU(t)
	rapid.Check(t, func(t *rapid.T) {
		must(t, run(predict(t, model.Machine{GPU: true}), workers(t), gears.WithPreferred(gears.GPU), cudaworker.Required()))
	})
}
