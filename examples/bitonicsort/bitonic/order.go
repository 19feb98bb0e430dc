package bitonic

import (
	"math"

	"github.com/gogears/gogears/gears"
)

// Keys that are not signed integers are mapped one to one onto those, in order,
// and back afterwards. So no bit pattern changes, and a comparison stays a min
// and a max.

// Positive NaNs would come last. Adding their number wraps them around to the start.
const (
	positiveNaNs32 = 1<<23 - 1
	positiveNaNs64 = 1<<52 - 1
)

// twos converts either way between sign and magnitude and an ordered integer.
func twos[K integer](k K) K {
	if k < 0 {
		k ^= largest[K]()
	}
	return k
}

//gears:kernel
func encodeUint32(i gears.Index, from []uint32, to []int32) { to[i.X] = int32(from[i.X] ^ 1<<31) }

//gears:kernel
func decodeUint32(i gears.Index, from []int32, to []uint32) { to[i.X] = uint32(from[i.X]) ^ 1<<31 }

//gears:kernel
func encodeFloat32(i gears.Index, from []float32, to []int32) {
	to[i.X] = twos(int32(math.Float32bits(from[i.X]))) + positiveNaNs32
}

//gears:kernel
func decodeFloat32(i gears.Index, from []int32, to []float32) {
	to[i.X] = math.Float32frombits(uint32(twos(from[i.X] - positiveNaNs32)))
}

//gears:kernel
func encodeFloat64(i gears.Index, from []float64, to []int64) {
	to[i.X] = twos(int64(math.Float64bits(from[i.X]))) + positiveNaNs64
}

//gears:kernel
func decodeFloat64(i gears.Index, from []int64, to []float64) {
	to[i.X] = math.Float64frombits(uint64(twos(from[i.X] - positiveNaNs64)))
}
