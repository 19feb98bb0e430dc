// Package highpass removes the low spatial frequencies of an image with a 2-D FFT.
//
// Zeroing the bins below a cutoff is the same as subtracting the image made of those bins alone.
// The filter does that in three passes: it transforms the rows; transforms, masks and transforms
// back each column that has such a bin; and transforms the rows back, subtracting as it writes.
package highpass

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gogears/gogears/gears"
)

//go:generate go tool gearsc

// A Filter holds the table and scratch space for images of one size. They are data gears of its
// owner, so they stay on the device between images. After an Apply has failed, make a new Filter.
type Filter struct {
	owner           gears.Owner
	device          gears.Device
	layout          layout
	limit           int32
	roots, spectrum *gears.Array[complex64]
}

// New returns a filter that zeroes each bin with (kx/width)² + (ky/height)² < cutoff², where k is
// wrapped around zero. Each side must be a power of two from 2 to MaxSide.
func New(o gears.Owner, width, height int, cutoff float64, device gears.Device) (*Filter, error) {
	l, limit, err := plan(width, height, cutoff)
	if err != nil {
		return nil, err
	}
	f := &Filter{
		owner: o, device: device, layout: l, limit: limit,
		roots:    gears.NewArray[complex64](o, len(rootTable{})).Named("roots"),
		spectrum: gears.NewArray[complex64](o, int(l.columns)*height).Named("spectrum"),
	}
	gears.Go(o, fillRootsGear(f.roots).Iterate(f.roots.Len()).On(device))
	return f, nil
}

// Apply spawns the gears that set out to the filtered image. Both have the filter's width and
// height, and image is only read.
func (f *Filter) Apply(image, out *gears.Array[float32]) error {
	l := f.layout
	shape := gears.Index{X: 1 << l.widthBits, Y: 1 << l.heightBits, Z: 1}
	for _, a := range []*gears.Array[float32]{image, out} {
		if s := a.Shape(); s != shape && s != (gears.Index{X: shape.X * shape.Y, Y: 1, Z: 1}) {
			return fmt.Errorf("highpass: the filter is for %d×%d, but an array is %d×%d×%d", shape.X, shape.Y, s.X, s.Y, s.Z)
		}
	}
	gears.GoEither(f.owner, f.device, func(kind gears.Device) []gears.Gear {
		rows := tilingFor(kind, l.logWidth(), shape.Y/2)
		columns := tilingFor(kind, l.logHeight(), int(l.columns))
		return []gears.Gear{
			forwardRowsGear(image, f.spectrum, f.roots, l, rows.bits, rows.packs).Iterate(rows.count),
			lowPassColumnsGear(f.spectrum, f.roots, l, f.limit, l.gain(), columns.bits, columns.packs).Iterate(columns.count),
			subtractRowsGear(image, out, f.spectrum, f.roots, l, rows.bits, rows.packs).Iterate(rows.count),
		}
	})
	return nil
}

// Release frees the table and the scratch space, once the gears spawned so far are done with them.
func (f *Filter) Release() {
	f.owner.Release(f.roots)
	f.owner.Release(f.spectrum)
}

// plan turns the cutoff into a limit on integer frequencies, so that no rounding decides a bin.
func plan(width, height int, cutoff float64) (l layout, limit int32, err error) {
	for _, side := range []int{width, height} {
		if side < 2 || side > MaxSide || side&(side-1) != 0 {
			return l, 0, fmt.Errorf("highpass: %d×%d: each side must be a power of two from 2 to %d", width, height, MaxSide)
		}
	}
	if cutoff < 0 || math.IsNaN(cutoff) {
		return l, 0, fmt.Errorf("highpass: the cutoff must be zero or more, not %v", cutoff)
	}
	if cutoff > 0 {
		// No bin is as far out as 1, and the mean is below any positive cutoff, however tiny.
		radius := min(cutoff, 1) * MaxSide
		limit = max(int32(math.Ceil(radius*radius)), 1)
	}
	l = layout{widthBits: log2(width), heightBits: log2(height)}
	for fx := 0; fx <= MaxSide/2 && fx*fx < int(limit); fx += MaxSide / width {
		l.columns++
	}
	return l, limit, nil
}

// gain undoes the factors of two that the levels and forwardRows leave.
func (l layout) gain() float32 { return 0.5 / float32(int(1)<<(l.widthBits+l.heightBits)) }

// A tiling is the instance of a kernel that suits some lines, and how many tiles hold them all.
type tiling struct{ bits, packs, count int }

// tilingFor packs lines that would leave a block too few threads. A CPU needs only one vector's
// worth, and cannot load packed lines as vectors.
func tilingFor(device gears.Device, lengthBits, lines int) tiling {
	const lanesBits = 4
	if lengthBits > packedBits || device == gears.CPU && lengthBits >= radixBits+lanesBits {
		return tiling{lengthBits, 0, lines}
	}
	return tiling{packedBits, 1, (lines<<lengthBits + 1<<packedBits - 1) >> packedBits}
}

func log2(n int) uint8 { return uint8(bits.TrailingZeros(uint(n))) }
