// Package corpus holds kernels that cover the language, for the compiler's tests.
package corpus

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

//go:generate go tool gearsc

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func bit[T integer | gmath.Float](c bool) T {
	if c {
		return 1
	}
	return 0
}

//gears:kernel T=int8,int16,int32,int64,uint8,uint16,uint32,uint64
func integers[T integer](i gears.Index, in [][2]T, out [][20]T, n int) {
	x, y := in[i.X][0], in[i.X][1]
	r := [20]T{
		x + y, x - y, x * y, x & y, x | y, x ^ y, x &^ y, -x, ^x, min(x, y, T(n)), max(x, y),
		x << uint64(y), x >> uint64(y), x >> 3, x / 4, x % 7,
		bit[T](x < y) | bit[T](x >= y)<<1 | bit[T](x == y)<<2 | bit[T](cmp.Less(y, x))<<3,
		T(float32(x)/4) / 2,
	}
	if y != 0 {
		r[18], r[19] = x/y, x%y
	}
	out[i.X] = r
}

//gears:kernel T=float32,float64
func floats[T gmath.Float](i gears.Index, in [][3]T, out [][20]T, _ int) {
	x, y, z := in[i.X][0], in[i.X][1], in[i.X][2]
	out[i.X] = [20]T{
		x + y, x - y, T(x*y) + z, x / y, -x, min(x, y), max(x, y), x / 8, x / 3, x + 0, x * -1, //nolint:unconvert // it forbids fusing
		gmath.FMA(x, y, z), gmath.Sqrt(x), gmath.Abs(x), gmath.Floor(x), gmath.Ceil(x), gmath.Trunc(x), gmath.RoundToEven(x),
		bit[T](x < y) + 2*bit[T](x >= y) + 4*bit[T](x != y) + 8*bit[T](!(x <= y)), //nolint:staticcheck // NaN tells this from x > y
		T(float32(x)) + T(cmp.Compare(y, z)),
	}
}

type converted struct {
	I8  int8
	U8  uint8
	I16 int16
	U16 uint16
	I32 int32
	U32 uint32
	I64 int64
	U64 uint64
	F32 float32
	F64 float64
}

//gears:kernel T=int8,uint32,int64,uint64,float32,float64
func convert[T integer | float32 | float64](i gears.Index, in []T, out []converted, _ int) {
	x := in[i.X]
	out[i.X] = converted{int8(x), uint8(x), int16(x), uint16(x), int32(x), uint32(x), int64(x), uint64(x), float32(x), float64(x)}
}

//gears:kernel
func bitFunctions(i gears.Index, in [][2]uint64, out [][24]uint64, _ int) {
	x, y := in[i.X][0], in[i.X][1]
	r := [24]uint64{
		uint64(bits.OnesCount64(x)), uint64(bits.OnesCount8(uint8(x))), uint64(bits.Len(uint(x))), uint64(bits.Len16(uint16(x))),
		uint64(bits.LeadingZeros32(uint32(x))), uint64(bits.LeadingZeros8(uint8(x))), uint64(bits.TrailingZeros64(x)),
		uint64(bits.TrailingZeros16(uint16(x))), bits.Reverse64(x), uint64(bits.Reverse8(uint8(x))), bits.ReverseBytes64(x),
		uint64(bits.ReverseBytes16(uint16(x))), bits.RotateLeft64(x, int(y)), uint64(bits.RotateLeft8(uint8(x), int(y))),
		uint64(bits.RotateLeft32(uint32(x), -5)),
	}
	r[15], r[16] = bits.Mul64(x, y)
	r[17], r[18] = bits.Add64(x, y, x&1)
	r[19], r[20] = bits.Sub64(x, y, y&1)
	high, low := bits.Mul32(uint32(x), uint32(y))
	r[21], r[22] = uint64(high), uint64(low)
	r[23] = math.Float64bits(math.Copysign(3, float64(int64(y))))
	out[i.X] = r
}

//gears:kernel T=complex64,complex128
func complexes[T complex64 | complex128](i gears.Index, in [][2]T, out [][4]T, _ int) {
	x, y := in[i.X][0], in[i.X][1]
	out[i.X] = [4]T{x + y, -x - 2i, x * y}
	if x != y {
		out[i.X][3] = T(complex128(x) / complex128(y))
	}
}

//gears:kernel
func standardMath(i gears.Index, in, out []float64, _ int) { out[i.X] = math.Exp(in[i.X]) }

//gears:kernel
func narrowMath(i gears.Index, in []float32, out [][2]float32, _ int) {
	out[i.X] = [2]float32{gmath.Sin(in[i.X]), gmath.Log(in[i.X])}
}
