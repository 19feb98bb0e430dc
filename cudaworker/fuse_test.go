package cudaworker_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// eager makes launch counts exact: kernels are composed at first sight, and a
// window is flushed by nothing but its length or a wait.
func eager(s *cuda.Settings) { s.Eager, s.Linger = true, time.Hour }

// onBothEagerly also has ptxas, if it is there, assemble what was composed.
func onBothEagerly(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Run("simulated", func(t *testing.T) {
		r, sim := simulated(t, simcuda.Config{}, eager)
		test(r)
		for _, source := range composedSources(sim) {
			assemble(t, source)
		}
	})
	t.Run("gpu", func(t *testing.T) { test(realRig(t, eager)) })
}

func composedSources(sim *simcuda.Device) []string {
	return slices.DeleteFunc(sim.Sources(), func(s string) bool { return !strings.Contains(s, "gears_fused") && !strings.Contains(s, "batch_rows") })
}

func assemble(t *testing.T, source string) {
	t.Helper()
	if _, err := exec.LookPath("ptxas"); err != nil {
		return
	}
	cmd := exec.Command("ptxas", "-arch=sm_75", "-O0", "-Werror", "-o", filepath.Join(t.TempDir(), "cubin"), "-")
	cmd.Stdin = strings.NewReader(source)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("ptxas: %v\n%s\n%s", err, said, source)
	}
}

// launches counts those of some work.
func (r *rig) launches(work func()) int64 {
	r.Helper()
	before := r.Stats().Launches
	work()
	r.must(r.Wait(r.ctx))
	return r.Stats().Launches - before
}

// wantLaunches does the work twice, since a kernel's first launch is on its own.
func (r *rig) wantLaunches(want int64, work func()) {
	r.Helper()
	r.launches(work)
	if got := r.launches(work); got != want {
		r.Errorf("%d launches, want %d", got, want)
	}
}

// A twin is an array and what it should hold.
type twin[T comparable] struct {
	*gears.Array[T]
	want []T
}

func twinOf[T comparable](r *rig, values []T, shape ...int) twin[T] {
	return twin[T]{gears.FromSlice(r, slices.Clone(values), shape...), values}
}

func (w twin[T]) check(r *rig) {
	r.Helper()
	got, err := w.Get(r.ctx)
	r.must(err)
	for i := range got {
		if got[i] != w.want[i] {
			r.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], w.want[i])
		}
	}
}

// spawn has the GPU run a gear over an extent, and calls its function likewise.
func (r *rig) spawn(g gears.Gear, direct func(gears.Index), sides ...int) {
	r.Go(g.Iterate(sides...))
	sides = append(slices.Clone(sides), 1, 1)
	for n := range sides[0] * sides[1] * sides[2] {
		direct(gears.Index{X: n % sides[0], Y: n / sides[0] % sides[1], Z: n / sides[0] / sides[1]})
	}
}

func (r *rig) step(k int32, a twin[int32], n int) {
	r.spawn(kernels.StepGear(k, a.Array), func(i gears.Index) { kernels.Step(i, k, a.want) }, n)
}

func (r *rig) offset(k int32, from, to twin[int32]) {
	r.spawn(kernels.OffsetGear(k, from.Array, to.Array), func(i gears.Index) { kernels.Offset(i, k, from.want, to.want) }, to.Len())
}

func (r *rig) mirror(from, to twin[int32]) {
	r.spawn(kernels.MirrorGear(from.Array, to.Array), func(i gears.Index) { kernels.Mirror(i, from.want, to.want) }, to.Len())
}

func TestAChainIsOneLaunch(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		for _, n := range []int{1, 7, 64, 1027} {
			a := twinOf(r, ramp(n+3, 0)) // the last three are left alone
			for steps, launches := range map[int32]int64{2: 1, 32: 1, 130: 5} {
				r.wantLaunches(launches, func() {
					for k := range steps {
						r.step(k, a, n)
					}
				})
			}
			a.check(r)
		}
	})
}

func TestAChainEndsWhereIndicesWouldMeet(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		const n = 1500
		a, b, c := twinOf(r, ramp(n, 0)), twinOf(r, ramp(n, 5)), twinOf(r, ramp(n, 9))
		r.wantLaunches(1, func() { r.mirror(a, b); r.step(1, b, n); r.offset(2, a, c) })
		r.wantLaunches(2, func() { r.step(1, a, n); r.mirror(a, b); r.step(1, b, n) })
		r.wantLaunches(2, func() { r.mirror(a, b); r.offset(1, b, c); r.step(1, a, n) })
		r.wantLaunches(2, func() { r.step(1, a, n); r.step(1, a, n-1) })
		r.wantLaunches(2, func() {
			r.spawn(kernels.ScatterGear(a.Array, b.Array), func(i gears.Index) { kernels.Scatter(i, a.want, b.want) }, n)
			r.mirror(b, c)
		})
		// Rows that store nothing must not put back what they loaded.
		corner := func(w twin[int32]) {
			r.spawn(kernels.CornerGear(w.Array), func(i gears.Index) { kernels.Corner(i, w.want) }, n, 3)
		}
		r.wantLaunches(1, func() { corner(a); corner(b) })
		// At one index nothing can meet, but a register would not see a store.
		x, y := twinOf(r, ramp(1, 1)), twinOf(r, ramp(1, 2))
		r.wantLaunches(2, func() { r.step(1, x, 1); r.mirror(x, y) })
		for _, w := range []twin[int32]{a, b, c, x, y} {
			w.check(r)
		}
	})
}

func TestFusedElementsOfEveryLayout(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		const n = 203
		values := make([]kernels.Particle, n)
		for i := range values {
			values[i] = kernels.Particle{
				Position: [3]float32{float32(i), 2, 3}, Charge: int8(7 * i), Alive: i%3 == 0, Age: uint16(65533 + i), Mass: 0.1, Tag: int16(-i),
			}
		}
		p, energy, sign := twinOf(r, values), twinOf(r, make([]float64, n)), twinOf(r, make([]int8, n))
		r.wantLaunches(1, func() {
			for range 2 {
				r.spawn(kernels.MoveGear(0.3, p.Array), func(i gears.Index) { kernels.Move(i, 0.3, p.want) }, n)
				r.spawn(kernels.MeasureGear(p.Array, energy.Array, sign.Array), func(i gears.Index) { kernels.Measure(i, p.want, energy.want, sign.want) }, n)
			}
		})
		p.check(r)
		energy.check(r)
		sign.check(r)
	})
}

func TestFusedVolumes(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		const h, d = 5, 3
		for _, w := range []int{3, 68, 70, 71} {
			row, plane, v := twinOf(r, ramp(w, 1)), twinOf(r, ramp(w*h, 2), w, h), twinOf(r, ramp(w*h*d, 3), w, h, d)
			r.wantLaunches(1, func() {
				for range 3 {
					r.spawn(kernels.LayerGear(row.Array, plane.Array, v.Array), func(i gears.Index) {
						kernels.Layer(i, row.want, gears.GridOf(plane.want, w, h, w), gears.VolumeOf(v.want, w, h, d))
					}, w-1, h-1, d)
				}
			})
			v.check(r)
		}
	})
}

func TestAChainKeepsToTheLimitOnParameters(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		a := twinOf(r, ramp(5, 0))
		r.wantLaunches(2, func() {
			for k := range 20 {
				weights := [40]int64{0: 1, 17: 7, 39: int64(k)}
				r.spawn(kernels.WeighGear(weights, a.Array), func(i gears.Index) { kernels.Weigh(i, weights, a.want) }, 5)
			}
		})
		a.check(r)
	})
}

func TestOnlyAStoreThatNobodyCanSeeIsDropped(t *testing.T) {
	const n = 8
	for name, c := range map[string]struct {
		after  func(r *rig, temporary, other twin[int32])
		stores int
	}{
		"kept":     {func(*rig, twin[int32], twin[int32]) {}, 2},
		"released": {func(_ *rig, temporary, _ twin[int32]) { temporary.Release() }, 1},
		"read by a kernel outside the chain, and released": {func(r *rig, temporary, other twin[int32]) {
			r.mirror(temporary, other)
			temporary.Release()
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r, sim := simulated(t, simcuda.Config{}, eager)
			a, other := twinOf(r, ramp(n, 0)), twinOf(r, ramp(n, 0))
			for range 2 {
				temporary := twin[int32]{gears.NewArray[int32](r, n), make([]int32, n)}
				r.offset(1, a, temporary)
				r.step(2, temporary, n)
				r.offset(3, temporary, a)
				c.after(r, temporary, other)
				r.must(r.Wait(r.ctx))
			}
			sources := composedSources(sim)
			if got := strings.Count(sources[len(sources)-1], "st.global"); got != c.stores {
				t.Errorf("the kernel has %d stores, want %d", got, c.stores)
			}
			a.check(r)
			other.check(r)
		})
	}
}

func TestAFailureInMidChain(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		const n = 2000
		for _, divisor := range []int32{1, 1, 0, 1} {
			by := slices.Repeat([]int32{1}, n)
			by[n-9] = divisor
			earlier, apart := twinOf(r, ramp(n, 1)), twinOf(r, ramp(n, 2))
			divided, halved, mirrored := gears.NewArray[int32](r, n), gears.NewArray[int32](r, n), gears.NewArray[int32](r, n)
			before := r.Stats()
			r.step(1, earlier, n)
			divisors := gears.FromSlice(r, by)
			r.Go(kernels.OffsetGear(0, divisors, divided).Iterate(n))
			r.Go(kernels.DivideGear(divisors, divided).Iterate(n))
			r.Go(kernels.OffsetGear(0, divided, halved).Iterate(n))
			r.Go(kernels.HalveGear(halved).Iterate(n))
			r.offset(5, earlier, apart)
			// These two are another launch. The zero that the failure left would keep either Halve going.
			r.Go(kernels.MirrorGear(divided, mirrored).Iterate(n))
			r.Go(kernels.HalveGear(mirrored).Iterate(n))
			err := r.Wait(r.ctx)
			earlier.check(r)
			apart.check(r)
			if divisor != 0 {
				r.must(err)
				continue
			}
			r.wantErr(mirrored.Wait(r.ctx), gears.ErrPanic, `"Divide"`, "divide by zero", "kernels.go")
			s := r.Stats()
			if failed, skipped, fused := s.Failed-before.Failed, s.Skipped-before.Skipped, s.Fused-before.Fused; failed != 1 || skipped != 4 || fused != 6 {
				r.Errorf("%d gears failed, %d were skipped and %d fused; want 1, 4 and 6", failed, skipped, fused)
			}
		}
	})
}

func TestAnExtentPastTheEndFailsOnItsOwn(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		long, short := twinOf(r, ramp(100, 0)), twinOf(r, ramp(99, 0))
		r.launches(func() { r.step(1, long, 100); r.offset(1, short, short) })
		r.step(1, long, 100)
		r.Go(kernels.OffsetGear(1, long.Array, short.Array).Iterate(100))
		r.step(2, long, 100)
		r.wantErr(r.Wait(r.ctx), gears.ErrPanic, `"Offset"`, "[99] with length 99")
		long.check(r)
	})
}

func TestEveryKindOfWaitFlushes(t *testing.T) {
	onBothEagerly(t, func(r *rig) {
		a := twinOf(r, ramp(9, 0))
		for _, wait := range []func(){
			func() { r.must(r.Wait(r.ctx)) },
			func() { a.check(r) },
			func() { r.must(a.Wait(r.ctx)) },
			func() {
				read := make(chan struct{})
				r.Go(gears.Func("read", func(*gears.Context) error { close(read); return nil }, a.In()))
				<-read
			},
		} {
			for range 2 {
				r.step(1, a, 9)
				wait()
			}
		}
		s := r.NewScope(r.ctx)
		s.Go(kernels.StepGear(1, gears.NewArray[int32](s, 9)).Iterate(9))
		time.Sleep(time.Millisecond)
		r.step(1, a, 9) // another scope's gear is the last in the window
		time.Sleep(time.Millisecond)
		r.must(s.Wait(r.ctx))
		s.Go(kernels.StepGear(1, gears.NewArray[int32](s, 9)).Iterate(9))
		time.Sleep(time.Millisecond)
		r.must(s.Close())
	})
}

func TestALoneGearNeedsNoWait(t *testing.T) {
	r, _ := simulated(t, simcuda.Config{})
	a := twinOf(r, ramp(9, 0))
	for launches := range int64(3) {
		r.step(1, a, 9)
		for r.Stats().Launches == launches {
			r.must(r.ctx.Err())
			time.Sleep(100 * time.Microsecond)
		}
	}
}
