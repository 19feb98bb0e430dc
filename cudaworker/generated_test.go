package cudaworker_test

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

type sumCell struct {
	data   array
	value  int32
	failed bool
}

// spawnSum spawns a random gear, and applies it to the cells' model.
func spawnSum(t *rapid.T, r *rig, cells []sumCell) (skipped, failed bool) {
	cell := func() *sumCell { return &cells[rapid.IntRange(0, len(cells)-1).Draw(t, "cell")] }
	out := cell()
	switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
	case kind < 3:
		in := cell()
		r.Go(add(out.data, in.data, 1).On([]gears.Device{gears.CPU, gears.GPU, gears.GPU}[kind]))
		out.value, out.failed = in.value+1, in.failed
		return in.failed, false
	case kind == 3:
		r.Go(add(out.data, gears.NewArray[int32](r, 1), 0))
		out.value, out.failed = 0, false
		return false, false
	case kind == 4:
		r.Go(add(out.data, gears.NewArray[int32](r, 1), 0).Iterate(0))
		return false, false
	default:
		var inputs [6]array
		total := int32(1)
		for i := range inputs {
			in := cell()
			inputs[i], total, skipped = in.data, total+in.value, skipped || in.failed
		}
		r.Go(kernels.SumGear(kind == 9, inputs, out.data).Iterate(1))
		out.value, out.failed = total, skipped || kind == 9
		return skipped, !skipped && kind == 9
	}
}

func TestAKernelThatFailsLateFailsExactlyItsConsumers(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{}, func(s *cuda.Settings) { s.Eager = true })
	rapid.Check(t, func(t *rapid.T) {
		cells := make([]sumCell, rapid.IntRange(1, 20).Draw(t, "cells"))
		for i := range cells {
			cells[i].data = gears.NewArray[int32](r, 1)
		}
		want := r.Stats()
		for range rapid.IntRange(1, 60).Draw(t, "gears") {
			switch skipped, failed := spawnSum(t, r, cells); {
			case skipped:
				want.Skipped++
			case failed:
				want.Failed++
			}
		}
		for i, c := range cells {
			if got, err := c.data.Get(r.ctx); errors.Is(err, gears.ErrPanic) != c.failed || !c.failed && (err != nil || got[0] != c.value) {
				t.Fatalf("cell %d is %v, %v; want %+v", i, got, err, c)
			}
			c.data.Release()
		}
		_ = r.Wait(r.ctx) // the counts say more
		if got := r.Stats(); got.Failed != want.Failed || got.Skipped != want.Skipped {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if err := sim.Check(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAGeneratedKernelNeedsAnIterator(t *testing.T) {
	r, _ := simulated(t, simcuda.Config{})
	r.Go(kernels.StepGear(1, gears.NewArray[int32](r, 1)))
	r.wantErr(r.Wait(r.ctx), gears.ErrInvalid, `"Step"`, "add Iterate")
}

func TestAGearIsSkippedBeforeItCanBeRefused(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		for _, c := range []struct {
			divisor int32
			blamed  string
			kind    error
		}{{1, `"Mirror"`, gears.ErrOverlap}, {0, `"Divide"`, gears.ErrPanic}} {
			a, before := gears.FromSlice(r, ramp(4, c.divisor)), r.Stats().Failed
			r.Go(kernels.DivideGear(a, a).Iterate(4))
			r.Go(kernels.MirrorGear(a, a).Iterate(4))
			r.wantErr(r.Wait(r.ctx), c.kind, c.blamed)
			r.wantErr(a.Wait(r.ctx), c.kind, c.blamed)
			if failed := r.Stats().Failed - before; failed != 1 {
				r.Errorf("%d gears failed, want 1", failed)
			}
		}
	})
}
