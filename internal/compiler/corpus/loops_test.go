package corpus

import (
	"testing"

	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestWalksAlongRows(t *testing.T) {
	const extent = 37
	for _, n := range []int{0, 7, 8, 21} {
		compared(t, difftest.Run(t, panels, panelsGear, extent, 3*n, extent, n))
		compared(t, difftest.Run(t, rowProducts[uint8], rowProductsGear, extent, extent*n, extent, n))
		compared(t, difftest.Run(t, rowProducts[int32], rowProductsGear, extent, extent*n, extent, n))
		compared(t, difftest.Run(t, rowProducts[float32], rowProductsGear, extent, extent*n, extent, n))
		compared(t, difftest.Run(t, rowProducts[int64], rowProductsGear, extent, extent*n, extent, n))
	}
	for _, n := range []int{2, 11, 70} {
		compared(t, difftest.Run(t, someRows, someRowsGear, extent+20, extent, extent, n))
	}
	if !difftest.Run(t, rowProducts[int32], rowProductsGear, extent, extent*16-1, extent, 16) || !difftest.Run(t, someRows, someRowsGear, extent, extent, extent, 75) {
		t.Error("want a panic from a row that is too short")
	}
}

func TestRecordsAreGathered(t *testing.T) {
	for _, inputs := range []int{20, 64} {
		compared(t, difftest.Run(t, records[uint32], recordsGear, 70, inputs, 70, inputs%8))
		compared(t, difftest.Run(t, records[uint64], recordsGear, 70, inputs, 70, 0))
	}
}

func TestLoadsThatLeaveALoop(t *testing.T) {
	const extent = 37
	compared(t, difftest.Run(t, invariants, invariantsGear, extent, 0, extent, 0))
	compared(t, difftest.Run(t, invariants, invariantsGear, extent, 2*extent, extent, 9))
	if !difftest.Run(t, invariants, invariantsGear, extent, extent, extent, 9) {
		t.Error("want a panic from an input that is too short")
	}
}
