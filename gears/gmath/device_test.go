package gmath_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath/internal/kernels"
	"github.com/gogears/gogears/internal/compiler/difftest"
	"github.com/gogears/gogears/internal/gputest"
)

func TestKernelsGiveTheSameBits(t *testing.T) {
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		testKernel[float32](t, s, device)
		testKernel[float64](t, s, device)
	})
}

func testKernel[T float32 | float64](t *testing.T, s *gears.Scope, device gears.Device) {
	t.Helper()
	r := rand.New(rand.NewPCG(11, 12))
	for number, f := range functions[T]() {
		var xs, ys []T
		for _, x := range edges[T]() {
			for _, y := range edges[T]() {
				xs, ys = append(xs, x), append(ys, y)
			}
		}
		for range 10000 {
			x, y := f.arguments(r)
			xs, ys = append(xs, x), append(ys, y)
		}
		out := gears.NewArray[T](s, len(xs))
		s.Go(kernels.Evaluate(number, gears.FromSlice(s, slices.Clone(xs)), gears.FromSlice(s, slices.Clone(ys)), out).On(device))
		results, err := out.Take(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range results {
			// The sign of a NaN is part of its payload, which a device may change.
			if want := f.ours(xs[i], ys[i]); !same(got, want) && (f.name != "Copysign" || !math.IsNaN(float64(ys[i]))) {
				t.Errorf("%s[%T](%v, %v) is %v in a kernel, and %v in Go", f.name, got, xs[i], ys[i], got, want)
				break
			}
		}
	}
}

// TestEveryFloat32 holds each function of one argument to its bound at all 2^32 arguments, against
// its float64 form. A GPU does that in seconds.
func TestEveryFloat32(t *testing.T) {
	const chunk = 1 << 26
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer rt.Close()
	x32, y32 := gears.NewArray[float32](rt, chunk), gears.NewArray[float32](rt, chunk)
	x64, y64 := gears.NewArray[float64](rt, chunk), gears.NewArray[float64](rt, chunk)
	for number, f := range functions[float32]() {
		if f.bound == 0 || f.binary() {
			continue
		}
		worst := gears.NewArray[uint64](rt, 1)
		for i := range uint32(1 << 32 / chunk) {
			rt.Go(kernels.Enumerate(i*chunk, x32, x64))
			rt.Go(kernels.Evaluate(number, x32, x32, y32))
			rt.Go(kernels.Evaluate(number, x64, x64, y64))
			rt.Go(kernels.Compare(y32, y64, worst))
		}
		bits, err := worst.Take(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		e := max(0.5, math.Float64frombits(bits[0]))
		t.Logf("%s: %.3f ulp", f.name, e)
		if within := e <= f.bound; !within {
			t.Errorf("%s is beyond its bound of %v ulp", f.name, f.bound)
		}
	}
}
