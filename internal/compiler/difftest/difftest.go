// Package difftest checks that a compiled kernel does, on every device, what its
// source function does when called directly.
package difftest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/gears"
)

// Run compares a kernel with its stub, over extent indices or blocks of x, on
// random input and an output that starts random. If the function panics, the gear
// must fail. The outcome, which Run reports, is otherwise the same bits. The
// arrays are [Fenced] at one end and then at the other. A GPU then runs two gears,
// which it fuses if it can and otherwise batches.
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
	check := func(t *testing.T, s *gears.Scope, out *gears.Array[B]) {
		t.Helper()
		got, err := out.Take(t.Context())
		// A kernel that always panics before its stores has no output to fail.
		err = errors.Join(err, s.Wait(t.Context()))
		if cause != nil && !errors.Is(err, gears.ErrPanic) || cause == nil && err != nil {
			t.Fatalf("n = %d: the gear gave %v, and the function %v", n, err, cause)
		}
		if cause == nil {
			Equal(t, got, want)
		}
	}
	EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		for _, atEnd := range []bool{false, true} {
			input, outs := Fenced(t, s, in, atEnd), []*gears.Array[B]{Fenced(t, s, start, atEnd)}
			if atEnd && device == gears.GPU {
				outs = append(outs, Fenced(t, s, start, atEnd))
			}
			for _, out := range outs {
				s.Go(stub(input, out, n).Iterate(extent).On(device))
			}
			_ = s.Wait(t.Context()) // each output has its error
			for _, out := range outs {
				check(t, s, out)
			}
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
	return bytes.Equal(memory(&x), memory(&y)) || fmt.Sprint(x) == fmt.Sprint(y)
}

func memory[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
