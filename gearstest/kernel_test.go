package gearstest_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
	"github.com/gogears/gogears/gearstest/internal/faulty"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

func TestConflictsInGoKernels(t *testing.T) {
	// Both write the same value, and on a GPU they would be one thread.
	for _, device := range []gears.Device{gears.Anywhere, gears.CPU, gears.GPU} {
		finds(t, `two indices write one element…(kernels.go:14) writes element 4 of out, data gear "a"…(kernels.go:14) writes it`,
			onArray(8, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
				return faulty.ScatterGear(gears.FromSlice(rt, []int32{4, 4, 0, 1}), a).Iterate(4).On(device)
			}))
	}
	finds(t, `one index reads an element that another writes…element 1 of a`, onArray(2, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return faulty.GatherGear(gears.FromSlice(rt, []int32{1, 1}), a).Iterate(2)
	}))
	report := finds(t, `a barrier is missing…of the block's shared memory…End the Threads loop`, onArray(64, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return faulty.RotateGear(1, a).Iterate(1)
	}))
	if !has(report, "(kernels.go:32) writes") || !has(report, "(kernels.go:33) reads") {
		t.Error("the lines are wrong")
	}
}

func TestTheSameKernelsWithoutConflicts(t *testing.T) {
	got := gearstest.Check(t, onArray(64, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		rt.Go(faulty.RotateGear(0, a).Iterate(1))
		rt.Go(faulty.GatherGear(gears.FromSlice(rt, upTo(64)), a).Iterate(64))
		rt.Go(faulty.ScatterGear(gears.FromSlice(rt, []int32{3, 2}), a).Iterate(2))
		return faulty.RotatedGear(1, a).Iterate(1)
	}))
	if !slices.Equal(got[:4], []int32{1, 1, 1, 4}) {
		t.Error(got)
	}
}

func TestAKernelsOwnFailureIsTheSameEverywhere(t *testing.T) {
	err := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (error, error) {
		rt.Go(faulty.ScatterGear(gears.FromSlice(rt, []int32{0, 9}), gears.NewArray[int32](rt, 2)).Iterate(2))
		return rt.Wait(ctx), nil
	})
	if !errors.Is(err, gears.ErrPanic) {
		t.Error(err)
	}
}

func TestTheOrderOfAtomics(t *testing.T) {
	compact := onArray(8, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return faulty.CompactGear(gears.FromSlice(rt, upTo(16)), a, gears.NewValue[int32](rt, 0)).Iterate(16)
	})
	finds(t, "depends on the order of indices", compact)
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		got, err := compact(ctx, rt)
		slices.Sort(got)
		return got, err
	})
}

func reverse(sync int32) gearstest.Program[[]int32] {
	return onArray(128, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("reverse").Block(64).With(a.InOut(), gears.Scalar(sync)).Iterate(128)
	})
}

func sum(atomic int32) gearstest.Program[[]int32] {
	return onArray(1, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("sum").Block(32).With(a.InOut(), gears.FromSlice(rt, upTo(200)).In(), gears.Scalar[int32](200), gears.Scalar(atomic)).Iterate(96)
	})
}

func TestMistakesInForeignPTX(t *testing.T) {
	for sync := range int32(2) {
		if report := finds(t, "a barrier is missing…__syncthreads", reverse(sync)); !has(report, "(kernels.cu:14) writes") || !has(report, "(kernels.cu:17) reads") {
			t.Error("the lines are wrong")
		}
	}
	finds(t, `two indices write one element…thread 0 of block…(kernels.cu:34) writes element 0 of data gear "a"`, sum(0))
	finds(t, `out of bounds…thread 4 of block 0 (kernels.cu:7) reads element 4 of data gear "a"`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("add").With(a.InOut(), a.In(), gears.Scalar[int32](1), gears.Scalar(5)).Iterate(5)
	}))
}

// A real GPU, if there is one, keeps the interpreter honest.
var realGPU = gearstest.AlsoOn(cudaworker.IfPresent())

func hasGPU() bool {
	rt, err := gears.New(cudaworker.Required())
	return err == nil && rt.Close() == nil
}

func TestForeignPTXThatIsRight(t *testing.T) {
	var also []gearstest.Option
	if hasGPU() {
		also = append(also, realGPU)
	}
	if got := gearstest.Check(t, reverse(2), also...); got[0] != 63 || got[127] != 64 {
		t.Error(got)
	}
	if got := gearstest.Check(t, sum(1), also...); got[0] != 199*100 {
		t.Error(got)
	}
	got := gearstest.Check(t, onArray(64, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("swap").Block(64).Shared(256).With(a.InOut())
	}), also...)
	if got[0] != 1 || got[63] != 62 {
		t.Error(got)
	}
}

func TestBodiesThatDisagree(t *testing.T) {
	finds(t, `disagrees with its GPU body…gear "add" (…) sets element 0 of data gear "a" ([]int32) to 2 on the CPU, and to 1 with entry add`,
		onArray(4, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
			return add(a, gears.FromSlice(rt, upTo(4)), 1, 2)
		}))
	curve := func(ctx context.Context, rt *gears.Runtime) ([]float32, error) {
		x, y, z := gears.FromSlice(rt, []float32{0.3, 1.7, 9.1}), gears.FromSlice(rt, []float64{-3.3, 0.1, 5}), gears.FromSlice(rt, []int16{-700, 2, 31})
		rt.Go(do("curve", func(c *gears.Context) {
			for i, narrow := range x.Read(c) {
				v, n := float64(narrow), z.Read(c)[i]
				x.Write(c)[i], y.Write(c)[i], z.Write(c)[i] = float32(math.Exp(v)+math.Log(v)+1/math.Sqrt(v)), math.Exp(y.Read(c)[i])/7, n/3+max(n, -n)
			}
		}, x.InOut(), y.InOut(), z.InOut()).GPU(module.Kernel("curve").Block(3)))
		return x.Take(ctx)
	}
	finds(t, "disagrees…Tolerance", curve)
	gearstest.Check(t, curve, gearstest.Tolerance(1e-6), realGPU)
}

func TestPlansThatDisagree(t *testing.T) {
	finds(t, "two plans of a GoEither disagree…takes the plan for a GPU", func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a, b := gears.NewArray[int32](rt, 2), gears.NewArray[int32](rt, 2)
		gears.GoEither(rt, gears.Anywhere, func(d gears.Device) []gears.Gear { return []gears.Gear{add(a, b, int32(d), int32(d))} })
		return a.Take(ctx)
	})
}

func TestWhatCannotBeInterpretedIsSaid(t *testing.T) {
	finds(t, "cannot be simulated…kernels.cu:45…vote", onArray(32, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("any").With(a.InOut())
	}))
	// Only a run elsewhere shows that this library does nothing.
	program := onArray(1, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		idle := cudaworker.Library("idle", func(*cudaworker.Call) error { return nil })
		return do("seven", func(c *gears.Context) { a.Write(c)[0] = 7 }, a.InOut()).GPU(idle).On(gears.GPU)
	})
	r := &recorder{TB: t}
	if got := gearstest.Check(r, program); !slices.Equal(got, []int32{7}) || !has(r.log, `gear "seven" is not checked`) {
		t.Error(got, r.log, r.report)
	}
	card := cudaworker.Required(func(s *cuda.Settings) {
		s.Load = func() (cuda.Driver, error) { return simcuda.New(simcuda.Config{}), nil }
	})
	if gearstest.Check(r, program, gearstest.AlsoOn(card)); !has(r.report, "the result is different on…result[0] is 0, but 7") {
		t.Error(r.report)
	}
	gearstest.Check(t, reverse(2), gearstest.AlsoOn(card), gearstest.Runs(1))
}
