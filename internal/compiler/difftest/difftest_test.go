package difftest

import (
	"math"
	"testing"
)

func TestSameSeesEveryBitButANaNsPayload(t *testing.T) {
	type pair struct {
		F float32
		C [1]complex128
	}
	zero := math.Copysign(0, -1)
	for _, other := range []pair{{F: float32(zero)}, {F: 0x1p-149}, {C: [1]complex128{complex(0, zero)}}, {F: float32(math.NaN())}} {
		if Same(pair{}, other) || !Same(other, other) {
			t.Errorf("%v is mistaken", other)
		}
	}
	if Same(1, math.Nextafter(1, 2)) || !Same(math.NaN(), math.Float64frombits(1<<64-1)) {
		t.Error("the last bit of a number must count, and no bit of a NaN")
	}
}
