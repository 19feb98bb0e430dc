// Package kernels runs gmath on a device, for its tests.
package kernels

import (
	"math"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

//go:generate go tool gearsc

// Evaluate returns a gear that applies a function, numbered as in the tests' table, to each pair.
func Evaluate[T float32 | float64](function int, x, y, out *gears.Array[T]) gears.Gear {
	return evaluateGear(function, x, y, out).Iterate(out.Len())
}

//gears:kernel T=float32,float64
func evaluate[T float32 | float64](i gears.Index, function int, x, y, out []T) {
	out[i.X] = apply(function, x[i.X], y[i.X])
}

// Enumerate returns a gear that fills both arrays with the float32s whose bits count up from first.
func Enumerate(first uint32, narrow *gears.Array[float32], wide *gears.Array[float64]) gears.Gear {
	return enumerateGear(first, narrow, wide).Iterate(narrow.Len())
}

//gears:kernel
func enumerate(i gears.Index, first uint32, narrow []float32, wide []float64) {
	x := math.Float32frombits(first + uint32(i.X))
	narrow[i.X], wide[i.X] = x, float64(x)
}

// Compare returns a gear that raises worst[0] to the bits of the largest error of got, in ulp.
func Compare(got *gears.Array[float32], want *gears.Array[float64], worst *gears.Array[uint64]) gears.Gear {
	return compareGear(got, want, worst).Iterate(got.Len())
}

//gears:kernel
func compare(i gears.Index, got []float32, want []float64, worst []uint64) {
	have, exact := float64(got[i.X]), want[i.X]
	if got[i.X] == float32(exact) || gmath.IsNaN(have) && gmath.IsNaN(exact) {
		return // It is correctly rounded, and sparing these the atomic makes the sweep quick.
	}
	have = max(-0x1p128, min(have, 0x1p128))
	_, exponent := gmath.Frexp(max(gmath.Abs(exact), 0x1p-126))
	gears.AtomicMax(&worst[0], math.Float64bits(gmath.Abs(gmath.Ldexp(have-exact, 24-exponent))))
}

func apply[T gmath.Float](function int, x, y T) T {
	switch function {
	case 0:
		return gmath.Exp(x)
	case 1:
		return gmath.Exp2(x)
	case 2:
		return gmath.Expm1(x)
	case 3:
		return gmath.Log(x)
	case 4:
		return gmath.Log1p(x)
	case 5:
		return gmath.Log2(x)
	case 6:
		return gmath.Log10(x)
	case 7:
		return gmath.Cbrt(x)
	case 8:
		return gmath.Sqrt(x)
	case 9:
		return gmath.Sin(x)
	case 10:
		return gmath.Cos(x)
	case 11:
		return gmath.Tan(x)
	case 12:
		return gmath.Asin(x)
	case 13:
		return gmath.Acos(x)
	case 14:
		return gmath.Atan(x)
	case 15:
		return gmath.Sinh(x)
	case 16:
		return gmath.Cosh(x)
	case 17:
		return gmath.Tanh(x)
	case 18:
		return gmath.Asinh(x)
	case 19:
		return gmath.Acosh(x)
	case 20:
		return gmath.Atanh(x)
	case 21:
		return gmath.Erf(x)
	case 22:
		return gmath.Erfc(x)
	case 23:
		return gmath.Pow(x, y)
	case 24:
		return gmath.Hypot(x, y)
	case 25:
		return gmath.Atan2(x, y)
	case 26:
		return gmath.Abs(x)
	case 27:
		return gmath.Floor(x)
	case 28:
		return gmath.Ceil(x)
	case 29:
		return gmath.Trunc(x)
	case 30:
		return gmath.Round(x)
	case 31:
		return gmath.RoundToEven(x)
	case 32:
		return gmath.Copysign(x, y)
	case 33:
		return gmath.Mod(x, y)
	case 34:
		return gmath.Min(x, y)
	case 35:
		return gmath.Max(x, y)
	}
	panic("no such function")
}
