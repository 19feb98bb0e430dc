package cudaworker_test

import (
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// spell runs a chain of ten gears that the bits of n choose.
func (r *rig) spell(n int, a twin[int32]) int64 {
	return r.launches(func() {
		for bit := range 10 {
			if n>>bit&1 == 0 {
				r.step(1, a, a.Len())
			} else {
				r.offset(2, a, a)
			}
		}
	})
}

func TestOnlyAChainThatKeepsComingIsCompiled(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{}, func(s *cuda.Settings) { s.Linger = time.Hour })
	a := twinOf(r, ramp(1, 0))
	for n := range 100 {
		r.spell(n, a)
	}
	if made := len(composedSources(sim)); made != 0 {
		t.Errorf("%d kernels were composed for chains that came once", made)
	}
	for r.spell(5, a) != 1 {
		r.must(r.ctx.Err())
	}
	if made := len(composedSources(sim)); made != 1 {
		t.Errorf("%d kernels were composed for one chain", made)
	}
	a.check(r)
}

func TestComposedKernelsAreBounded(t *testing.T) {
	const most, plain = 4, 2
	r, sim := simulated(t, simcuda.Config{}, eager, func(s *cuda.Settings) { s.MaxComposed = most })
	a := twinOf(r, ramp(1, 0))
	r.spell(1, a)
	for n := range 20 {
		// The chain that keeps coming is never the one to go.
		before := sim.Calls("LoadModule")
		if launches := r.spell(0, a) + r.spell(2+n, a); launches != 2 || n > 0 && sim.Calls("LoadModule") != before+1 {
			t.Fatalf("two chains made %d launches, and %d compilations", launches, sim.Calls("LoadModule")-before)
		}
		if loaded := sim.Live().Modules; loaded > most+plain {
			t.Fatalf("%d modules are loaded", loaded)
		}
	}
	a.check(r)
}

func TestAComposedKernelThatIsRefusedIsDoneWithout(t *testing.T) {
	for _, method := range []string{"LoadModule", "Function", "FunctionLimits", "Launch"} {
		t.Run(method, func(t *testing.T) {
			r, sim := simulated(t, simcuda.Config{}, eager)
			a := twinOf(r, ramp(3, 0))
			r.launches(func() { r.step(1, a, 3) })
			sim.FailCall(method, 1, cuda.OutOfMemory)
			if launches := r.spell(0, a) + r.spell(0, a); launches != 20 {
				t.Errorf("%d launches, want 20", launches)
			}
			a.check(r)
		})
	}
}

func TestLosingTheDeviceFailsWhatIsGathered(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{}, eager)
	a := twinOf(r, ramp(3, 0))
	r.spell(0, a)
	before := r.Stats().Gears
	r.step(1, a, 3)
	r.step(2, a, 3)
	for r.Stats().Gears < before+2 {
		r.must(r.ctx.Err())
		time.Sleep(100 * time.Microsecond)
	}
	sim.Kill()
	r.wantErr(a.Wait(r.ctx), gears.ErrDeviceLost)
}
