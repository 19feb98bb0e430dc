// Package difftest checks that a compiled kernel does, on every device, what its
// source function does when called directly.
package difftest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
)

// shared saves each test the start of a GPU.
var shared = sync.OnceValues(func() (*gears.Runtime, error) { return gears.New(cudaworker.IfPresent()) })

// EachDevice runs test on the CPU and then on the GPU, each in a scope of its own.
func EachDevice(t *testing.T, test func(*testing.T, *gears.Scope, gears.Device)) {
	t.Helper()
	rt, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range []gears.Device{gears.CPU, gears.GPU} {
		t.Run(device.String(), func(t *testing.T) {
			if device == gears.GPU {
				_, err := rt.GPU()
				gputest.Need(t, err)
			}
			scope := rt.NewScope(t.Context())
			defer scope.Close()
			test(t, scope, device)
		})
	}
}

// Run compares a kernel with its stub, over extent indices or blocks of x, on
// random input and an output that starts random. If the function panics, the gear
// must fail. The outcome, which Run reports, is otherwise the same bits.
func Run[I gears.Index | gears.Block, A, B any](t *testing.T, kernel func(I, []A, []B, int),
	stub func(*gears.Array[A], *gears.Array[B], int) gears.Gear, extent, inputs, outputs, n int,
) (panicked bool) {
	t.Helper()
	in, start := Values[A](inputs, uint64(n)), Values[B](outputs, uint64(n)+1)
	want := slices.Clone(start)
	cause := Direct(func() {
		for x := range extent {
			kernel(I(gears.Index{X: x}), in, want, n)
		}
	})
	EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		out := gears.FromSlice(s, slices.Clone(start))
		s.Go(stub(gears.FromSlice(s, slices.Clone(in)), out, n).Iterate(extent).On(device))
		got, err := out.Take(t.Context())
		if cause != nil && !errors.Is(err, gears.ErrPanic) || cause == nil && err != nil {
			t.Fatalf("n = %d: the gear gave %v, and the function %v", n, err, cause)
		}
		if cause == nil {
			Equal(t, got, want)
		}
	})
	return cause != nil
}

// Direct returns what f panics with.
func Direct(f func()) (cause error) {
	defer func() {
		if r := recover(); r != nil {
			cause = fmt.Errorf("%v", r)
		}
	}()
	f()
	return nil
}

// Equal fails the test unless the slices have the same bits, NaN payloads aside.
func Equal[T any](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range want {
		if !Same(got[i], want[i]) {
			t.Fatalf("element %d:\n got %+v\nwant %+v", i, got[i], want[i])
		}
	}
}

// Same reports whether two values have the same bits, NaN payloads aside.
func Same[T any](x, y T) bool {
	// Printing is exact for floats, keeps the sign of zero, and makes all NaNs one.
	return fmt.Sprint(x) == fmt.Sprint(y)
}

// Values returns n seeded random values, many of them at the edges of their types.
func Values[T any](n int, seed uint64) []T {
	values, r := make([]T, n), rand.New(rand.NewPCG(seed, 1)) //nolint:gosec // test data
	for i := range values {
		fill(reflect.ValueOf(&values[i]).Elem(), r)
	}
	return values
}

func fill(v reflect.Value, r *rand.Rand) {
	switch {
	case v.CanInt():
		v.SetInt(integer(r, v.Type().Bits()))
	case v.CanUint():
		v.SetUint(uint64(integer(r, v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(float(r))
	case v.CanComplex():
		v.SetComplex(complex(float(r), float(r)))
	case v.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), r)
		}
	default:
		for _, field := range v.Fields() {
			fill(field, r)
		}
	}
}

func integer(r *rand.Rand, bits int) int64 {
	switch r.IntN(5) {
	case 0:
		return r.Int64N(5) - 2
	case 1:
		return 1<<(bits-1) - r.Int64N(2)
	case 2:
		return (2*r.Int64N(2)-1)<<r.IntN(bits) + r.Int64N(3) - 1
	case 3:
		return r.Int64N(70)
	}
	return int64(r.Uint64())
}

var edges = []float64{
	0, 0.5, 1, 1.5, 2.5, math.NaN(), math.Inf(1), 0x1p-149, 0x1p-127, 0x1p-126, 0x1p-1074, 0x1p-1022, 127.5, 255.5, 256, 32768,
	0x1p23 + 0.5, 0x1p31, 0x1p31 - 1, 0x1p32, 0x1p63, 0x1p64, math.MaxFloat32, math.MaxFloat64,
}

func float(r *rand.Rand) float64 {
	switch r.IntN(4) {
	case 0:
		return math.Copysign(edges[r.IntN(len(edges))], r.NormFloat64())
	case 1:
		return math.Ldexp(r.NormFloat64(), r.IntN(280)-150)
	}
	return r.NormFloat64() * 10
}
