package difftest

import (
	"runtime/debug"
	"testing"
	"unsafe"
)

func TestAFenceStopsTheFirstByteOutside(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for outside, atEnd := range map[int]bool{-1: false, 6: true} {
		values := fence(t, []int16{1, 2, 3}, atEnd)
		if Direct(func() { values[0] = int16(*(*byte)(unsafe.Add(unsafe.Pointer(&values[0]), outside))) }) == nil {
			t.Errorf("byte %d could be read", outside)
		}
		Equal(t, values, []int16{1, 2, 3})
	}
}
