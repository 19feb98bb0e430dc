package corpus

import (
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

// agreeAt runs 150 indices or blocks at each n, on arrays of 170 elements for each that one has.
func agreeAt[I gears.Index | gears.Block, A, B any](t *testing.T, kernel func(I, []A, []B, int), gear func(*gears.Array[A], *gears.Array[B], int) gears.Gear, each int, ns ...int) {
	t.Helper()
	for _, n := range ns {
		if difftest.Run(t, kernel, gear, 150, 170, 170*each, n) {
			t.Fatal("the function panicked, so nothing was compared")
		}
	}
}

func TestUniformArithmetic(t *testing.T) {
	agreeAt(t, uniformIntegers[int8], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformIntegers[uint16], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformIntegers[int32], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformIntegers[uint32], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformIntegers[int64], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformIntegers[uint64], uniformIntegersGear, 1, 40)
	agreeAt(t, uniformBits, uniformBitsGear, 1, 0)
	agreeAt(t, uniformFloats, uniformFloatsGear, 1, 0)
	agreeAt(t, uniformConvert[uint64], uniformConvertGear, 1, 0)
	agreeAt(t, func(b gears.Block, in []float64, out []converted, n int) { saturated(gears.Index{X: b.X}, in, out, n) }, uniformConvertGear, 1, 0)
	agreeAt(t, uniformCarried, uniformCarriedGear, 70, 3)
}

func TestNarrowLanesLoseNothing(t *testing.T) {
	agree(t, widened, widenedGear)
	agreeAt(t, widened, widenedGear, 1, -9, 1<<60)
	agreeAt(t, deep, deepGear, 1, 5)
}

func TestBoolsInLanes(t *testing.T) { agreeAt(t, flags, flagsGear, 1, 0, 2) }

func TestGangsAtAndAwayFromEdges(t *testing.T) {
	agreeAt(t, windowed[int8], windowedGear, 1, 0, 21, -45)
	agreeAt(t, windowed[float64], windowedGear, 1, 0, 21, -45)
	agreeAt(t, rowwise, rowwiseGear, 1, 0, 31)
}
