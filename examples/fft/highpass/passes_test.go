package highpass

import (
	"testing"

	"github.com/gogears/gogears/gears"
)

// applyDirectly calls the kernels as plain Go functions.
func applyDirectly(t *testing.T, image []float32, width int, cutoff float64) []float32 {
	t.Helper()
	height := len(image) / width
	l, limit, err := plan(width, height, cutoff)
	if err != nil {
		t.Fatal(err)
	}
	roots, spectrum := new(rootTable)[:], make([]complex64, int(l.columns)*height)
	for x := range roots {
		fillRoots(gears.Index{X: x}, roots)
	}
	out := randomImage(len(image), 99)
	rowBits, rowTiles := tiles(l.logWidth(), height/2)
	columnBits, columnTiles := tiles(l.logHeight(), int(l.columns))
	for x := range rowTiles {
		forwardRows(gears.Block{X: x}, image, spectrum, roots, l, rowBits)
	}
	for x := range columnTiles {
		lowPassColumns(gears.Block{X: x}, spectrum, roots, l, limit, l.gain(), columnBits)
	}
	for x := range rowTiles {
		subtractRows(gears.Block{X: x}, image, out, spectrum, roots, l, rowBits)
	}
	return out
}

func TestKernelsAsPlainGo(t *testing.T) {
	for _, size := range [][2]int{{2, 2}, {8, 4}, {256, 128}, {MaxSide, 2}, {4, MaxSide / 2}} {
		for _, cutoff := range []float64{0.125, 0.6} {
			image := randomImage(size[0]*size[1], 1)
			if e := worstError(image, applyDirectly(t, image, size[0], cutoff), size[0], cutoff); e > tolerance {
				t.Errorf("%v, cutoff %v: off by %g", size, cutoff, e)
			}
		}
	}
}
