package cudaworker_test

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

func testAFaultLosesOnlyWhatWasOnTheCard(r *rig) {
	both, onCard, victim := gears.FromSlice(r, ramp(10, 0)), gears.NewArray[int32](r, 10), gears.NewArray[int32](r, 10)
	r.Go(add(onCard, both, 1))
	r.must(r.Wait(r.ctx))

	r.Go(faultKernel.With(victim.InOut()))
	r.wantErr(r.Wait(r.ctx), gears.ErrDeviceLost, `gear "fault"`, "ILLEGAL_ADDRESS")
	_, err := r.GPU()
	r.wantErr(err, gears.ErrDeviceLost)
	r.wantErr(onCard.Wait(r.ctx), gears.ErrDeviceLost)
	_, err = onCard.Get(r.ctx)
	r.wantErr(err, gears.ErrDeviceLost)

	r.Go(add(victim, onCard, 1))
	r.wantErr(victim.Wait(r.ctx), gears.ErrDeviceLost)
	r.Go(add(victim, both, 1).On(gears.GPU))
	r.wantErr(victim.Wait(r.ctx), gears.ErrDeviceLost)
	r.Go(add(onCard, both, 2)) // on the CPU now
	r.want(onCard, ramp(10, 2))
	r.wantErr(r.Close(), gears.ErrDeviceLost)
}

func TestASimulatedKernelFault(t *testing.T) {
	r, _ := simulated(t, simcuda.Config{})
	testAFaultLosesOnlyWhatWasOnTheCard(r)
}

// A real fault ends the GPU for the whole process, so it gets one of its own.
func TestARealKernelFault(t *testing.T) {
	const child = "GEARS_TEST_FAULT"
	r := newRig(t)
	if os.Getenv(child) == "" {
		cmd := exec.CommandContext(r.ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	testAFaultLosesOnlyWhatWasOnTheCard(r)
	later, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.IfPresent())
	r.must(err)
	_, err = later.GPU()
	r.wantErr(err, gears.ErrNoGPU)
	r.must(later.Close())
}

func TestWithNoGPU(t *testing.T) {
	sim := simcuda.New(simcuda.Config{NoGPU: true})
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.IfPresent(sim.Option()))
	r := &rig{t, rt, t.Context()}
	r.must(err)
	defer rt.Close()
	a := gears.FromSlice(r, ramp(5, 0))
	r.Go(add(a, a, 1))
	r.want(a, ramp(5, 1))
	r.Go(add(a, a, 1).On(gears.GPU))
	r.wantErr(a.Wait(r.ctx), gears.ErrNoGPU, `"add"`, "sees no GPU")
	_, err = gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
	r.wantErr(err, gears.ErrNoGPU, "sees no GPU")
}

func TestAFailureOfAnyDriverCallGivesNoWrongResult(t *testing.T) {
	for _, result := range []cuda.Result{cuda.OutOfMemory, cuda.Unknown, cuda.LaunchFailed} {
		errorsSeen := 0
		for n, reached := 1, true; reached && n < 400; n++ {
			sim := simcuda.New(simcuda.Config{Seed: uint64(n), Kernels: twins})
			sim.FailCall(simcuda.AnyMethod, n, result)
			if !smallProgram(t, sim) {
				errorsSeen++
			}
			if err := sim.Check(); err != nil {
				t.Fatalf("with %v at call %d: %v", result, n, err)
			}
			reached = sim.Calls(simcuda.AnyMethod) >= n
		}
		if errorsSeen < 10 {
			t.Errorf("only %d runs noticed %v", errorsSeen, result)
		}
	}
}

// smallProgram reports whether it ran without an error. Its results must be right
// in any case.
func smallProgram(t *testing.T, sim *simcuda.Device) bool {
	t.Helper()
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
	if err != nil {
		return false
	}
	const n = 20_000
	a, b, c := gears.FromSlice(rt, ramp(n, 0)), gears.NewArray[int32](rt, n), gears.NewArray[int32](rt, n)
	rt.Go(add(b, a, 1))
	rt.Go(add(c, a, 2))
	rt.Go(add(a, b, 3).On(gears.CPU))
	rt.Go(add(b, a, 4))
	few := gears.NewArray[int32](rt, 1)
	for range 40 { // enough for a convoy
		rt.Go(add(few, few, 1))
	}
	clean := true
	for from, d := range map[int32]array{4: a, 8: b, 2: c, 40: few} {
		got, err := d.Take(t.Context())
		if clean = clean && err == nil; err == nil && !slices.Equal(got, ramp(d.Len(), from)) {
			t.Fatalf("a wrong result, from %d", got[0])
		}
	}
	return rt.Close() == nil && clean
}
