package highpass

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

// noise bounds the filter's rounding error in any pixel, relative to the largest value put in.
const noise = 0x1p-18

// Picture spawns the gears that filter a grey picture of any size up to MaxSide, and returns the
// magnitudes, scaled so that the largest is 255. Sides are mirrored out to powers of two and
// cropped back. If the picture is flat, or only rounding error is left, the result is black.
//
// The runtime owns levels from now on.
func Picture(o gears.Owner, levels []uint16, width, height int, cutoff float64, device gears.Device) (*gears.Array[uint8], error) {
	if min(width, height) < 1 || max(width, height) > MaxSide || len(levels) != width*height {
		return nil, fmt.Errorf("highpass: %d levels do not make a %d×%d picture with sides from 1 to %d", len(levels), width, height, MaxSide)
	}
	wide, high := powerOfTwo(width), powerOfTwo(height)
	filter, err := New(o, wide, high, cutoff, device)
	if err != nil {
		return nil, err
	}
	defer filter.Release()

	// The filter removes the mean anyway. Taking most of it out first makes the rounding error
	// proportional to the contrast and not to the brightness.
	darkest, brightest := float32(slices.Min(levels)), float32(slices.Max(levels))
	var centre float32
	if cutoff > 0 || darkest == brightest {
		centre = (darkest + brightest) / 2
	}

	in := gears.FromSlice(o, levels, width, height).Named("levels")
	image := gears.NewArray[float32](o, wide, high).Named("mirrored")
	filtered := gears.NewArray[float32](o, wide, high).Named("filtered")
	peak := gears.NewArray[uint32](o, 1).Named("peak")
	out := gears.NewArray[uint8](o, width, height).Named("magnitudes")
	defer o.Release(peak)
	defer o.Release(filtered)
	defer o.Release(image)
	defer o.Release(in)

	gears.Go(o, mirrorGear(in, image, centre).Iterate(wide, high).On(device))
	if err := filter.Apply(image, filtered); err != nil {
		return nil, err
	}
	gears.Go(o, findPeakGear(filtered, peak, height).Iterate(width, (height+strip-1)/strip).On(device))
	gears.Go(o, quantiseGear(filtered, peak, out, noise*(brightest-centre)).Iterate(width, height).On(device))
	return out, nil
}

func powerOfTwo(side int) int { return max(2, 1<<bits.Len(uint(side-1))) }

// mirror fills image with levels, less centre, and their reflections.
//
//gears:kernel
func mirror(i gears.Index, levels gears.Grid[uint16], image gears.Grid[float32], centre float32) {
	x, y := reflected(i.X, levels.Width(), image.Width()), reflected(i.Y, levels.Height(), image.Height())
	image.Set(i.X, i.Y, float32(levels.At(x, y))-centre)
}

// reflected maps a place along the padded side to one in the picture. The transform wraps around,
// so the padding touches both edges, and each half of it mirrors the nearer one. That puts the
// seam, which the filter lights up, as far from the picture as it can be.
func reflected(at, side, padded int) int {
	if 2*at >= side+padded {
		return padded - 1 - at
	}
	return min(at, 2*side-1-at)
}

// strip is how many rows share one atomic operation.
const strip = 32

// findPeak raises peak[0] to the bits of the largest magnitude in a strip of one column. Floats
// without a sign are ordered as their bits are.
//
//gears:kernel
func findPeak(i gears.Index, image gears.Grid[float32], peak []uint32, height int) {
	var largest uint32
	for y := i.Y * strip; y < min((i.Y+1)*strip, height); y++ {
		largest = max(largest, math.Float32bits(gmath.Abs(image.At(i.X, y))))
	}
	gears.AtomicMax(&peak[0], largest)
}

// quantise scales magnitudes so that the peak is 255, unless the peak is at most floor.
//
//gears:kernel
func quantise(i gears.Index, image gears.Grid[float32], peak []uint32, out gears.Grid[uint8], floor float32) {
	var level float32
	if largest := math.Float32frombits(peak[0]); largest > floor {
		level = gmath.RoundToEven(gmath.Abs(image.At(i.X, i.Y)) / largest * 255)
	}
	out.Set(i.X, i.Y, uint8(level))
}
