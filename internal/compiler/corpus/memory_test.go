package corpus

import (
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

var huge = flag.Bool("huge", false, "also test an array of more than 2^32 bytes")

func TestEveryTailAndAlignment(t *testing.T) {
	for _, extent := range []int{0, 1, 3, 4, 5, 1023, 1030} {
		for _, n := range []int{-1, 0, 1, 4, 5} {
			difftest.Run(t, scale[uint8], scaleGear, extent, extent+4, extent, n)
			difftest.Run(t, scale[float32], scaleGear, extent, extent+4, extent+2, n)
			difftest.Run(t, scale[float64], scaleGear, extent, extent+4, max(extent-n, 0), n)
		}
	}
}

func TestOneDataGearUnderTwoNames(t *testing.T) {
	start := difftest.Values[int32](size, 1)
	want := slices.Clone(start)
	for x := range want {
		ordered(gears.Index{X: x}, want, want)
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		a := gears.FromSlice(s, slices.Clone(start))
		s.Go(orderedGear(a, a).Iterate(size).On(device))
		difftest.Equal(t, take(t, a), want)
	})
}

func TestMisuseIsRefusedAtSpawn(t *testing.T) {
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		array := func() *gears.Array[int32] { return gears.NewArray[int32](s, 100) }
		a := array()
		for name, c := range map[string]struct {
			gear gears.Gear
			want error
		}{
			"overlap":            {slicingGear(a, a, 2).Iterate(4), gears.ErrOverlap},
			"unused dimension":   {orderedGear(array(), array()).Iterate(4, 2), gears.ErrExtent},
			"neighbour in reach": {neighbourGear(array()).Iterate(9), gears.ErrExtent},
			"neighbour beyond":   {neighbourGear(array()).Iterate(8), nil},
			"blocks collide":     {everyBlockGear(array()).Iterate(2), gears.ErrExtent},
			"indices collide":    {wrappingGear(array()).Iterate(6), gears.ErrExtent},
			"indices apart":      {wrappingGear(array()).Iterate(5), nil},
			"too many blocks":    {rotateGear(array(), array(), 0).Iterate(1 << 31), gears.ErrExtent},
			"wide extent":        {stencilGear(gears.NewArray[float32](s, 1), gears.NewArray[float32](s, 1)).Iterate(1 << 31), gears.ErrExtent},
			"wide view":          {stencilGear(gears.NewArray[float32](s, 1<<32, 0), gears.NewArray[float32](s, 1)).Iterate(1), gears.ErrExtent},
			"unlisted value":     {shiftedGear(gears.NewArray[int64](s, 1), 2).Iterate(1), gears.ErrInvalid},
			"listed value":       {shiftedGear(gears.NewArray[int64](s, 1), 5).Iterate(1), nil},
			"unlisted type":      {convertGear(array(), gears.NewArray[converted](s, 1), 0).Iterate(1), gears.ErrInvalid},
		} {
			s.Go(c.gear.On(device))
			if err := s.Wait(t.Context()); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		}
	})
}

// Overwriting whole is seen from outside by its clearing a failure.
func TestOnlyAProvedOverwriteReplacesAValue(t *testing.T) {
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		for extent, replaced := range map[int]bool{63: false, 64: true} {
			out := gears.NewArray[uint8](s, 64)
			s.Go(numberGear(out).Iterate(65).On(device))
			s.Go(numberGear(out).Iterate(extent).On(device))
			if err := out.Wait(t.Context()); (err == nil) != replaced {
				t.Errorf("extent %d: got %v", extent, err)
			}
		}
	})
}

func TestGrids(t *testing.T) {
	type kernel func(gears.Index, gears.Grid[float32], gears.Grid[float32])
	compare := func(direct kernel, gear func(in, out *gears.Array[float32]) gears.Gear, w, h int) {
		in, want := difftest.Values[float32](w*h, 1), make([]float32, w*h)
		for i := range want {
			direct(gears.Index{X: i % w, Y: i / w}, gears.GridOf(in, w, h, w), gears.GridOf(want, w, h, w))
		}
		difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
			source, out := gears.FromSlice(s, in, w, h), gears.NewArray[float32](s, w, h)
			s.Go(gear(source, out).Iterate(w, h).On(device))
			difftest.Equal(t, take(t, out), want)
			out = gears.NewArray[float32](s, w, h+1)
			s.Go(gear(source, out).Iterate(w+1, 1).On(device))
			if err := out.Wait(t.Context()); !errors.Is(err, gears.ErrPanic) {
				t.Errorf("a column past the end gave %v", err)
			}
		})
	}
	for _, sides := range [][2]int{{1, 1}, {64, 9}, {67, 13}, {4, 70000}} {
		compare(stencil, stencilGear, sides[0], sides[1])
		compare(clamped, clampedGear, sides[0], sides[1])
	}
}

func TestVolumesInAStruct(t *testing.T) {
	const w, h, d = 12, 5, 3
	in, want, bias := difftest.Values[int32](w*h*d, 1), make([]int32, w*h*d), int32(9)
	options := settings{true, -300, 1 + 40i}
	for i := range want {
		volume(gears.Index{X: i % w, Y: i / w % h, Z: i / w / h}, field{gears.VolumeOf(in, w, h, d), &bias, options}, gears.VolumeOf(want, w, h, d))
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		out := gears.NewArray[int32](s, w, h, d)
		s.Go(volumeGear(fieldGears{gears.FromSlice(s, in, w, h, d), gears.NewValue(s, bias), options}, out).Iterate(w, h, d).On(device))
		difftest.Equal(t, take(t, out), want)
	})
}

func TestAtomics(t *testing.T) {
	in, want := difftest.Values[int32](size, 1), []totals{{All: -1}}
	for x := range in {
		atomics(gears.Index{X: x}, in, want, 0)
	}
	if got := want[0]; got.Tiny != size*0x1p-149 || got.Winners != 1 || got.Swapped[1] != 2*(size-1) || got.Least != int64(slices.Min(in)) {
		t.Fatalf("called directly: %+v", got)
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		out := gears.FromSlice(s, []totals{{All: -1}})
		s.Go(atomicsGear(gears.FromSlice(s, in), out, 0).Iterate(size).On(device))
		difftest.Equal(t, take(t, out), want)
	})
}

func TestBlocks(t *testing.T) {
	if difftest.Run(t, reduce, reduceGear, 16, size, 16, 0) || difftest.Run(t, rotate, rotateGear, 7, size, size, 5) {
		t.Fatal("the function panicked, so nothing was compared")
	}
	// Some threads fail while the others go on to a barrier.
	if !difftest.Run(t, rotate, rotateGear, 8, size, size, 5) {
		t.Fatal("want a panic")
	}
}

func TestAFailedThreadDoesNotStrandItsBlock(t *testing.T) {
	if difftest.Run(t, relax, relaxGear, 4, 8, 4, 7) || !difftest.Run(t, relax, relaxGear, 4, 8, 4, 8) {
		t.Fatal("want a panic for the second only")
	}
}

func TestAStubDoesNotAllocate(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("counters keep a stub from inlining")
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		in, out := gears.NewArray[float32](s, 8), gears.NewArray[float32](s, 8)
		if n := testing.AllocsPerRun(100, func() { _ = scaleGear(in, out, 0).Iterate(8).On(device) }); n > 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestPast32Bits(t *testing.T) {
	if !*huge {
		t.Skip("needs -huge, and 5 GiB of memory")
	}
	const n = 1<<32 + 1<<20 + 3
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		a, count := gears.NewArray[uint8](s, n), gears.NewValue(s, int64(0))
		s.Go(numberGear(a).Iterate(n).On(device))
		if err := a.CopyFrom(t.Context(), []uint8{1}, 1<<32); err != nil { // the one mismatch
			t.Fatal(err)
		}
		s.Go(mismatchesGear(a, count).Iterate(n).On(device))
		if got, err := count.Get(t.Context()); got != 1 || err != nil {
			t.Fatalf("got %d mismatches, %v; want 1", got, err)
		}
		last := make([]uint8, 1)
		if err := a.CopyTo(t.Context(), last, n-1); err != nil || last[0] != 2^8 {
			t.Fatalf("the last element is %v, %v", last, err)
		}
	})
}
