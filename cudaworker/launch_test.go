package cudaworker_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
)

func visit(k *gears.Kernel, a array) gears.Gear {
	s := a.Shape()
	return k.With(a.InOut(), gears.Scalar(int32(s.X)), gears.Scalar(int32(s.Y)), gears.Scalar(int32(s.Z))).Iterate(s.X, s.Y, s.Z)
}

func TestEveryIndexHasOneThread(t *testing.T) {
	onBoth(t, func(r *rig) {
		for _, test := range []struct {
			kernel   *gears.Kernel
			shape    []int
			launches int64
		}{
			{visitKernel, []int{1}, 1},
			{visitKernel, []int{1000}, 1},
			{visitKernel, []int{3, 1001}, 1},
			{visitKernel, []int{65, 17, 9}, 1},
			{visitKernel, []int{5, 0, 9}, 0},
			{visitKernel.Block(8, 4, 2), []int{65, 17, 9}, 1},
			{visitKernel, []int{2, 70_000}, 1},
			{visitKernel.Block(2, 1), []int{3, 140_000}, 3},
			{visitKernel.Block(1, 1, 1), []int{1, 2, 65_536}, 2},
			{visitKernel, []int{1, 1, 4_200_000}, 2},
		} {
			before := r.Stats().Launches
			a := gears.NewArray[int32](r, test.shape...)
			r.Go(visit(test.kernel, a))
			r.want(a, slices.Repeat([]int32{1}, a.Len()))
			if got := r.Stats().Launches - before; got != test.launches {
				r.Errorf("shape %v took %d launches, want %d", test.shape, got, test.launches)
			}
		}
	})
}

func TestACountFromAnEarlierGearSizesAKernel(t *testing.T) {
	onBoth(t, func(r *rig) {
		a, count := gears.NewArray[int32](r, 10), gears.EmptyValue[int](r)
		r.Go(visit(visitKernel, a).IterateBy(count))
		// The low half of the count, written on the GPU.
		r.Go(addKernel.With(count.Out(), gears.NewArray[int32](r, 1).In(), gears.Scalar[int32](3), gears.Scalar(1)))
		r.want(a, []int32{1, 1, 1, 0, 0, 0, 0, 0, 0, 0})
	})
}

func TestBlocksGetTheirSharedMemory(t *testing.T) {
	onBoth(t, func(r *rig) {
		const tile = 15_000 // past the 48 KB that need no request
		a := gears.FromSlice(r, ramp(2*tile, 0))
		reverse := func(bytes int) gears.Gear {
			return reverseKernel.Block(128).PerBlock().Shared(bytes).With(a.InOut(), gears.Scalar[int32](tile)).Iterate(2)
		}
		r.Go(reverse(4 * tile))
		want := ramp(2*tile, 0)
		slices.Reverse(want[:tile])
		slices.Reverse(want[tile:])
		r.want(a, want)
		r.Go(reverse(1 << 20))
		r.wantErr(a.Wait(r.ctx), gears.ErrArguments, "1048576 bytes of shared memory")
	})
}

func TestScalarsOfEverySizeArrive(t *testing.T) {
	onBoth(t, func(r *rig) {
		sum := gears.EmptyValue[float64](r)
		r.Go(mixedKernel.With(gears.Scalar[int8](-3), gears.Scalar(0.25), gears.Scalar[int16](-1000), gears.Scalar[float32](0.5), sum.Out()))
		if got, err := sum.Take(r.ctx); err != nil || got != -1002.25 {
			r.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestAfterWaitsForAKernelToFinish(t *testing.T) {
	onBoth(t, func(r *rig) {
		a := gears.NewArray[int32](r, 1000)
		kernel := r.Go(add(a, a, 1))
		var launches int64
		r.Go(gears.Func("look", func(*gears.Context) error { launches = r.Stats().Launches; return nil }).After(kernel))
		if r.must(r.Wait(r.ctx)); launches != 1 {
			r.Fatal("the CPU gear came first")
		}
	})
}

func TestAFailureSkipsGPUGears(t *testing.T) {
	onBoth(t, func(r *rig) {
		a, b := gears.NewArray[int32](r, 10), gears.NewArray[int32](r, 10)
		r.Go(gears.Func("bad", func(*gears.Context) error { panic("planted") }, a.Out()))
		r.Go(add(b, a, 1))
		r.Go(add(b, b, 1))
		r.wantErr(b.Wait(r.ctx), gears.ErrPanic, `"bad"`)
		r.Go(add(b, gears.FromSlice(r, ramp(10, 0)), 1))
		r.want(b, ramp(10, 1))
	})
}

func TestAJITFailureCarriesTheDriversLog(t *testing.T) {
	r := newRig(t)
	broken := gears.PTX("broken.ptx", strings.Replace(source, "ret;", "frobnicate;", 1)).Kernel("fault")
	a := gears.NewArray[int32](r, 1)
	r.Go(broken.With(a.InOut()))
	r.wantErr(a.Wait(r.ctx), gears.ErrCompile, "broken.ptx", "frobnicate", "line")
}

func TestRunningOutOfMemoryIsAnError(t *testing.T) {
	onBoth(t, func(r *rig) {
		huge, small := gears.NewArray[int32](r, 1<<37).Named("huge"), gears.NewArray[int32](r, 3)
		r.Go(add(huge, huge, 1))
		r.Go(add(small, small, 1))
		r.wantErr(huge.Wait(r.ctx), gears.ErrOutOfMemory, `"huge"`, "549755813888 bytes")
		r.want(small, []int32{1, 1, 1})
	})
}

func TestManySmallKernelsKeepTheirOrder(t *testing.T) {
	onBoth(t, func(r *rig) {
		const cells, n = 23, 100
		all, want := make([]array, cells), make([]int32, cells)
		for i := range all {
			all[i] = gears.NewArray[int32](r, n)
		}
		for i := range 5000 {
			to, from := i*7%cells, i*i/5%cells
			if i%3 == 0 {
				r.Go(visit(visitKernel, all[to]))
				want[to]++
			} else {
				r.Go(add(all[to], all[from], int32(i)))
				want[to] = want[from] + int32(i)
			}
		}
		for i, a := range all {
			r.want(a, slices.Repeat(want[i:i+1], n))
		}
	})
}
