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
	rows := tilingFor(gears.GPU, l.logWidth(), height/2)
	columns := tilingFor(gears.GPU, l.logHeight(), int(l.columns))
	for x := range rows.count {
		forwardRows(gears.Block{X: x}, image, spectrum, roots, l, rows.bits, rows.packs)
	}
	for x := range columns.count {
		lowPassColumns(gears.Block{X: x}, spectrum, roots, l, limit, l.gain(), columns.bits, columns.packs)
	}
	for x := range rows.count {
		subtractRows(gears.Block{X: x}, image, out, spectrum, roots, l, rows.bits, rows.packs)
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
