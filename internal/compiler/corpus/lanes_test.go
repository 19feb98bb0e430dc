package corpus

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

// tails are extents around the multiples of a vector. A worker's first chunks have 1 and 16 indices.
var tails = []int{1, 7, 16, 17, 31, 33, 64, 95, 300}

func compared(t *testing.T, panicked bool) {
	t.Helper()
	if panicked {
		t.Fatal("the function panicked, so nothing was compared")
	}
}

func TestEveryKernelIsVectorised(t *testing.T) { difftest.Vectorised(t) }

func TestAccessPatterns(t *testing.T) {
	t.Run("uint8", testAccessPatterns[uint8])
	t.Run("int16", testAccessPatterns[int16])
	t.Run("float32", testAccessPatterns[float32])
	t.Run("int64", testAccessPatterns[int64])
}

func testAccessPatterns[T element](t *testing.T) {
	for _, extent := range tails {
		compared(t, difftest.Run(t, strided[T], stridedGear, extent, 3*extent, 2*extent, 2))
		compared(t, difftest.Run(t, shuffled[T], shuffledGear, extent, extent, extent, 101))
		for _, n := range []int{-9, 0, 3} {
			compared(t, difftest.Run(t, guarded[T], guardedGear, extent+20, extent, extent, n))
		}
		if !difftest.Run(t, strided[T], stridedGear, extent, 3*extent, 2*extent-1, 2) {
			t.Error("want a panic from an output that is one short")
		}
	}
}

func TestPixels(t *testing.T) {
	for _, extent := range tails {
		compared(t, difftest.Run(t, pixels, pixelsGear, extent, extent, extent, 40))
	}
}

func TestMoreValuesThanRegisters(t *testing.T) { agree(t, crowded, crowdedGear) }

func TestBlocksThatPermute(t *testing.T) {
	for _, n := range []int{0, 3} {
		inputs := 3*512 + 1 + n
		compared(t, difftest.Run(t, transposed[uint8], transposedGear, 3, inputs, 3*512, n))
		compared(t, difftest.Run(t, transposed[float32], transposedGear, 3, inputs, 3*512, n))
		compared(t, difftest.Run(t, transposed[int64], transposedGear, 3, inputs, 3*512, n))
		compared(t, difftest.Run(t, transposed[complex64], transposedGear, 3, inputs, 3*512, n))
		if !difftest.Run(t, transposed[float32], transposedGear, 3, inputs-1, 3*512, n) {
			t.Error("want a panic from an input that is one short")
		}
	}
	for _, n := range []int{0, 1, 4, 21, 54} {
		compared(t, difftest.Run(t, ragged, raggedGear, 3, 3*37, 3*96-n, n))
	}
}

func TestTheOneLaneThatFailsIsReported(t *testing.T) {
	const extent = 70
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		for x := range extent {
			in := make([]int32, extent)
			for i := range in {
				in[i] = int32(1 + i%3)
			}
			in[x] = [...]int32{extent + int32(x), -1 - int32(x), 0}[x%3]
			want := fmt.Sprintf("index out of range [%d] with length %d", in[x], extent)
			if in[x] == 0 {
				want = "integer divide by zero"
			}
			out := difftest.Fenced(t, s, make([]int32, extent), x%2 == 0)
			s.Go(lookUpGear(difftest.Fenced(t, s, in, x%2 == 0), out, 0).Iterate(extent).On(device))
			if err := out.Wait(t.Context()); !errors.Is(err, gears.ErrPanic) || !strings.Contains(err.Error(), want) {
				t.Fatalf("index %d: got %v, want %q", x, err, want)
			}
		}
	})
}

// Go cannot preempt assembly. The gear would take hours, so this test ends only if the collector
// and the cancellation both get their turn.
func TestALongGearYieldsToCollectionAndCancellation(t *testing.T) {
	difftest.EachCPU(t, func(t *testing.T, outer *gears.Scope) {
		ctx, cancel := context.WithCancel(t.Context())
		s := outer.NewScope(ctx)
		out := gears.NewArray[uint32](s, 1<<24)
		s.Go(spinGear(out, 1<<20).Iterate(out.Len()))
		for range 3 {
			time.Sleep(5 * time.Millisecond)
			runtime.GC()
		}
		cancel()
		if err := errors.Join(out.Wait(t.Context()), s.Close()); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
