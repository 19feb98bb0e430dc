package highpass

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/fft/internal/reference"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
)

func picture(rt *gears.Runtime, levels []uint16, width int, cutoff float64) []uint8 {
	out := must(Picture(rt, slices.Clone(levels), width, len(levels)/width, cutoff, gears.Anywhere))
	return must(out.Take(context.Background()))
}

func paint(width, height int, level func(x, y int) int) []uint16 {
	levels := make([]uint16, width*height)
	for i := range levels {
		levels[i] = uint16(level(i%width, i/width))
	}
	return levels
}

// mirrored pads s to a power of two, with the start and then the end of its reverse.
func mirrored[T any](s []T) []T {
	back, n := slices.Clone(s), 1
	slices.Reverse(back)
	for n < len(s) {
		n *= 2
	}
	pad := n - len(s)
	return slices.Concat(s, back[:pad-pad/2], back[len(s)-pad/2:])
}

// magnitudes is the whole filter in float64, before scaling.
func magnitudes(levels []uint16, width int, cutoff float64) (out []float64) {
	var image []float64
	rows := mirrored(slices.Collect(slices.Chunk(levels, width)))
	for _, row := range rows {
		for _, level := range mirrored(row) {
			image = append(image, float64(level))
		}
	}
	wide := len(image) / len(rows)
	filtered := reference.HighPass(image, wide, cutoff)
	for i := range levels {
		out = append(out, math.Abs(filtered[i/width*wide+i%width]))
	}
	return out
}

func TestPictureMatchesFloat64(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		rapid.Check(t, func(t *rapid.T) {
			width, height := rapid.IntRange(1, 100).Draw(t, "width"), rapid.IntRange(2, 100).Draw(t, "height")
			contrast := rapid.SampledFrom([]float32{3, 255, 65535}).Draw(t, "contrast")
			cutoff := rapid.SampledFrom([]float64{0, 0.01, 0.125, 0.4}).Draw(t, "cutoff")
			random := randomImage(width*height, rapid.Uint64().Draw(t, "seed"))
			levels := paint(width, height, func(x, y int) int { return 65535 - int(contrast*(random[y*width+x]+1)/2) })
			want := magnitudes(levels, width, cutoff)
			peak := slices.Max(want)
			if peak < float64(contrast)/100 || slices.Min(levels) == slices.Max(levels) {
				t.Skip("nothing is left")
			}
			for i, got := range picture(rt, levels, width, cutoff) {
				if math.Abs(float64(got)-255*want[i]/peak) > 0.51 {
					t.Fatalf("pixel %d is %d, want %v", i, got, 255*want[i]/peak)
				}
			}
		})
	})
}

func TestNothingLeftGivesBlack(t *testing.T) {
	random := randomImage(300*200, 1)
	speckle := paint(300, 200, func(x, y int) int { return int(math.Float32bits(random[y*300+x])>>31) * 65535 })
	stripes := paint(256, 64, func(x, y int) int { return []int{30001, 60002, 30001, 0}[(x+y)%4] })
	flat := paint(37, 21, func(int, int) int { return 54321 })
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for name, out := range map[string][]uint8{
			"flat":                     picture(rt, flat, 37, 0.125),
			"flat, with no cutoff":     picture(rt, flat, 37, 0),
			"one pixel":                picture(rt, []uint16{9}, 1, 0.125),
			"stripes below the cutoff": picture(rt, stripes, 256, 0.36),
			"every bin removed":        picture(rt, speckle, 300, 0.71),
		} {
			if brightest := slices.Max(out); brightest != 0 {
				t.Errorf("%s: a pixel is %d", name, brightest)
			}
		}
	})
}

// Rounding error is greatest for the largest picture, with every pixel at an extreme.
func TestLargestPictureStaysUnderTheNoiseFloor(t *testing.T) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer rt.Close()
	r := rand.New(rand.NewPCG(1, 2))
	speckle := paint(MaxSide, MaxSide, func(int, int) int { return r.IntN(2) * 65535 })
	if brightest := slices.Max(picture(rt, speckle, MaxSide, 0.71)); brightest != 0 {
		t.Errorf("with every bin removed, a pixel is %d", brightest)
	}
	if darkest := slices.Min(picture(rt, speckle, MaxSide, 1e-9)); darkest != 255 {
		t.Errorf("with only the mean removed, a pixel is %d", darkest)
	}
}

func TestOneLevelOfDetailIsNotNoise(t *testing.T) {
	levels := paint(256, 64, func(x, _ int) int { return []int{30001, 60002, 30001, 0}[x%4] })
	levels[1000]++
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		if got := picture(rt, levels, 256, 0.26)[1000]; got != 255 {
			t.Errorf("the odd pixel is %d", got)
		}
	})
}

func TestOneUploadAndOneDownload(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, rt *gears.Runtime) {
		picture(rt, paint(300, 200, func(x, y int) int { return x * y }), 300, 0.125)
		var want [4]int64
		if device == "gpu" {
			want = [4]int64{1, 2 * 300 * 200, 1, 300 * 200}
		}
		s := rt.Stats()
		if got := [4]int64{s.Uploads, s.UploadBytes, s.Downloads, s.DownloadBytes}; got != want {
			t.Errorf("uploads, their bytes, downloads and their bytes are %v, want %v", got, want)
		}
	})
}
