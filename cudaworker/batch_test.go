package cudaworker_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

func twinsOf(r *rig, count int, length func(i int) int) (list []twin[int32]) {
	for i := range count {
		list = append(list, twinOf(r, ramp(length(i), int32(i+1))))
	}
	return list
}

func TestSmallGearsOfOneKernelShareALaunch(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		length := func(i int) int { return 1 + i*i*5 }
		from, to := twinsOf(r, 25, length), twinsOf(r, 25, length)
		r.wantLaunches(1, func() {
			for i := range from {
				r.mirror(from[i], to[i])
			}
		})
		// Each gear waits for the one before it, or is followed by another kernel's.
		r.wantLaunches(3, func() {
			for i := range from {
				r.step(int32(i), from[i], length(i))
				r.mirror(from[i], to[i])
				r.mirror(to[i], from[i])
			}
		})
		for i := range from {
			from[i].check(r)
			to[i].check(r)
		}
	})
}

func TestBatchedBlockKernelsAndVolumes(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		tiles := twinsOf(r, 5, func(i int) int { return 32 * (i + 1) })
		r.wantLaunches(1, func() {
			for i, a := range tiles {
				r.spawn(kernels.ReverseGear(a.Array), func(b gears.Index) { kernels.Reverse(gears.Block(b), a.want) }, i+1)
			}
		})
		var volumes []twin[int32]
		for _, s := range [][3]int{{1, 1, 1}, {5, 9, 2}, {300, 2, 3}, {2, 70, 5}, {1, 1, 80}} {
			volumes = append(volumes, twinOf(r, ramp(s[0]*s[1]*s[2], 0), s[:]...))
		}
		row, plane := twinOf(r, ramp(300, 1)), twinOf(r, ramp(300*70, 2), 300, 70)
		r.wantLaunches(1, func() {
			for _, v := range volumes {
				s := v.Shape()
				r.spawn(kernels.LayerGear(row.Array, plane.Array, v.Array), func(i gears.Index) {
					kernels.Layer(i, row.want, gears.GridOf(plane.want, 300, 70, 300), gears.VolumeOf(v.want, s.X, s.Y, s.Z))
				}, s.X, s.Y, s.Z)
			}
		})
		for _, a := range append(tiles, volumes...) {
			a.check(r)
		}
	})
}

func TestABatchedGearFailsAlone(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		length := func(i int) int { return 10 + i }
		by, values := twinsOf(r, 8, length), twinsOf(r, 8, length)
		divide := func(i int) {
			r.spawn(kernels.DivideGear(by[i].Array, values[i].Array), func(at gears.Index) { kernels.Divide(at, by[i].want, values[i].want) }, length(i))
		}
		r.launches(func() { divide(0) })
		before, failing := r.Stats().Launches, gears.FromSlice(r, ramp(4, 0))
		for i := range values {
			if divide(i); i == 3 {
				r.Go(kernels.DivideGear(failing, failing).Iterate(4))
			}
		}
		r.wantErr(r.Wait(r.ctx), gears.ErrPanic, `"Divide"`, "divide by zero")
		if s := r.Stats(); s.Launches != before+1 || s.Failed != 1 {
			r.Errorf("%d launches and %d failures, want one of each", s.Launches-before, s.Failed)
		}
		r.wantErr(failing.Wait(r.ctx), gears.ErrPanic)
		for _, a := range values {
			a.check(r)
		}
	})
}

// The model's programs have too few arrays to fill a batch, or to reorder much.
func TestWindowsOfManySmallArrays(t *testing.T) {
	test := func(r *rig) {
		rapid.Check(r.TB, func(t *rapid.T) {
			lengths := rapid.SliceOfN(rapid.SampledFrom([]int{1, 32, 70}), 1, 3).Draw(t, "lengths")
			groups := make([][]twin[int32], len(lengths))
			for i, n := range lengths {
				groups[i] = twinsOf(r, rapid.IntRange(2, 9).Draw(t, "arrays"), func(int) int { return n })
			}
			for k := range rapid.Int32Range(1, 60).Draw(t, "gears") {
				group := rapid.SampledFrom(groups).Draw(t, "group")
				i, j := rapid.IntRange(0, len(group)-1).Draw(t, "to"), rapid.IntRange(1, len(group)-1).Draw(t, "from")
				switch to, from := group[i], group[(i+j)%len(group)]; rapid.IntRange(0, 4).Draw(t, "kind") {
				case 0:
					r.step(k, to, to.Len())
				case 1:
					r.offset(k, from, to)
				case 2:
					r.spawn(kernels.ReverseGear(to.Array), func(b gears.Index) { kernels.Reverse(gears.Block(b), to.want) }, to.Len()/32)
				default:
					r.mirror(from, to)
				}
			}
			for _, a := range slices.Concat(groups...) {
				if got, err := a.Take(r.ctx); err != nil || !slices.Equal(got, a.want) {
					t.Fatalf("got %v, %v; want %v", got, err, a.want)
				}
			}
		})
	}
	t.Run("simulated", func(t *testing.T) {
		r, _ := simulated(t, simcuda.Config{}, eager)
		test(r)
	})
	t.Run("gpu", func(t *testing.T) { test(realRig(t, eager)) })
}
