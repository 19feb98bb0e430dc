package highpass

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
	"github.com/gogears/gogears/internal/gputest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// apply filters another image first, so that scratch and output start out dirty.
func apply(rt *gears.Runtime, device gears.Device, image []float32, width int, cutoff float64) []float32 {
	s := rt.NewScope(context.Background())
	defer s.Close()
	height := len(image) / width
	f, out := must(New(s, width, height, cutoff, device)), gears.NewArray[float32](s, width, height)
	for _, values := range [][]float32{randomImage(len(image), 99), slices.Clone(image)} {
		must(0, f.Apply(gears.FromSlice(s, values, width, height), out))
	}
	return must(out.Take(context.Background()))
}

func TestEverySideLength(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for long := 2; long <= MaxSide; long *= 2 {
			image := randomImage(4*long, 1)
			for _, width := range []int{long, 4} {
				for _, cutoff := range []float64{0.125, 0.6} {
					if e := worstError(image, apply(rt, gears.Anywhere, image, width, cutoff), width, cutoff); e > tolerance {
						t.Errorf("%d×%d, cutoff %v: off by %g", width, len(image)/width, cutoff, e)
					}
				}
			}
		}
	})
}

func TestAnyShapeAndCutoff(t *testing.T) {
	// Those that are listed fall exactly on a bin, or keep or remove everything.
	cutoffs := rapid.OneOf(rapid.Float64Range(0, 0.75), rapid.SampledFrom([]float64{0, 0.125, 0.3125, 0.5, 0.625, math.Inf(1)}))
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		rapid.Check(t, func(t *rapid.T) {
			widthBits := rapid.IntRange(1, 13).Draw(t, "widthBits")
			heightBits := rapid.IntRange(1, 15-widthBits).Draw(t, "heightBits")
			cutoff := cutoffs.Filter(func(c float64) bool { return c == 0 || c*c > 0 }).Draw(t, "cutoff")
			image := randomImage(1<<(widthBits+heightBits), rapid.Uint64().Draw(t, "seed"))
			if e := worstError(image, apply(rt, gears.Anywhere, image, 1<<widthBits, cutoff), 1<<widthBits, cutoff); e > tolerance {
				t.Fatalf("off by %g", e)
			}
		})
	})
}

func TestOneWrongBinIsNoticed(t *testing.T) {
	image := randomImage(256*256, 1)
	if e := worstError(image, applyDirectly(t, image, 256, 0.12501), 256, 0.125); e < 100*tolerance {
		t.Errorf("zeroing the bins on the cutoff as well changes pixels by only %g", e)
	}
}

func TestEveryKindOfCPUCodeGivesTheSameBits(t *testing.T) {
	first := map[[2]int][]float32{}
	difftest.EachCPU(t, func(t *testing.T, s *gears.Scope) {
		for _, size := range [][2]int{{2, 2}, {64, 8}, {256, 512}, {512, 256}, {1024, 4}, {4, 1024}, {2048, 2}, {2, 2048}, {4096, 2}, {2, 4096}, {8192, 2}, {2, 8192}, {MaxSide, 2}, {2, MaxSide}} {
			image := randomImage(size[0]*size[1], 3)
			out := difftest.Fenced(t, s, image, true)
			must(0, must(New(s, size[0], size[1], 0.3, gears.CPU)).Apply(difftest.Fenced(t, s, image, true), out))
			got := must(out.Take(t.Context()))
			if first[size] == nil {
				first[size] = slices.Clone(got)
			}
			difftest.Equal(t, got, first[size])
		}
	})
}

func TestEveryKernelIsVectorised(t *testing.T) { difftest.Vectorised(t) }

func TestGPUGivesTheBitsOfTheCPU(t *testing.T) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer rt.Close()
	for _, size := range [][2]int{{512, 512}, {2048, 2048}, {4096, 4096}, {MaxSide, 64}, {64, MaxSide / 2}} {
		image := randomImage(size[0]*size[1], 2)
		cpu, gpu := apply(rt, gears.CPU, image, size[0], 0.125), apply(rt, gears.GPU, image, size[0], 0.125)
		if e := worstError(image, gpu, size[0], 0.125); e > tolerance || !slices.Equal(cpu, gpu) {
			t.Errorf("%v: off by %g; same as the CPU: %v", size, e, slices.Equal(cpu, gpu))
		}
	}
}

func TestBadArguments(t *testing.T) {
	rt := must(gears.New())
	defer rt.Close()
	failure := func(_ *Filter, err error) error { return err }
	f, good := must(New(rt, 8, 4, 0.1, gears.CPU)), gears.NewArray[float32](rt, 32)
	_, short := Picture(rt, make([]uint16, 5), 2, 3, 0.1, gears.CPU)
	for want, err := range map[string]error{
		"6×4: each side":     failure(New(rt, 6, 4, 0.1, gears.CPU)),
		"4×1: each side":     failure(New(rt, 4, 1, 0.1, gears.CPU)),
		"32768×4: each side": failure(New(rt, 2*MaxSide, 4, 0.1, gears.CPU)),
		"not -1":             failure(New(rt, 4, 4, -1, gears.CPU)),
		"not NaN":            failure(New(rt, 4, 4, math.NaN(), gears.CPU)),
		"an array is 4×8":    f.Apply(gears.NewArray[float32](rt, 4, 8), good),
		"an array is 31×1":   f.Apply(good, gears.NewArray[float32](rt, 31)),
		"5 levels":           short,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkApply times the resident filter. Above a cutoff of ½, no column is left out.
func BenchmarkApply(b *testing.B) {
	rt := must(gears.New(gears.WithPreferred(gears.GPU), cudaworker.IfPresent()))
	defer rt.Close()
	for _, side := range []int{512, 1024, 2048, 4096, 8192} {
		for _, cutoff := range []float64{0.125, 0.6} {
			b.Run(fmt.Sprintf("%d/%v", side, cutoff), func(b *testing.B) {
				s := rt.NewScope(b.Context())
				defer s.Close()
				f := must(New(s, side, side, cutoff, gears.Anywhere))
				image, out := gears.FromSlice(s, randomImage(side*side, 1)), gears.NewArray[float32](s, side*side)
				run := func(n int) {
					for range n {
						must(0, f.Apply(image, out))
					}
					must(0, s.Wait(b.Context()))
				}
				run(1)
				b.ResetTimer()
				run(b.N)
				b.StopTimer()
			})
		}
	}
}
