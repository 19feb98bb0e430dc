package gmath

import (
	"math"
	"math/bits"
)

// Sin returns the sine of x radians, within 2 ulp.
func Sin[T Float](x T) T {
	sin, _ := Sincos(x)
	return sin
}

// Cos returns the cosine of x radians, within 2 ulp.
func Cos[T Float](x T) T {
	_, cos := Sincos(x)
	return cos
}

// Tan returns the tangent of x radians, within 4 ulp.
func Tan[T Float](x T) T {
	sin, cos := Sincos(x)
	return sin / cos
}

// Sincos returns Sin(x) and Cos(x).
func Sincos[T Float](x T) (sin, cos T) {
	r, quadrant := reduceAngle(Abs(x))
	sin, cos = sincosQuadrant(r, quadrant)
	if Signbit(x) {
		sin = -sin
	}
	return sin, cos
}

// sincosQuadrant returns the sine and cosine of r + quadrant·π/2, for |r| ≤ π/4.
func sincosQuadrant[T Float](r T, quadrant int32) (sin, cos T) {
	square := T(r * r)
	sin, cos = FMA(T(square*sinPoly(square)), r, r), FMA(square, cosPoly(square), 1)
	if quadrant&1 != 0 {
		sin, cos = cos, -sin
	}
	if quadrant&2 != 0 {
		sin, cos = -sin, -cos
	}
	return sin, cos
}

// reduceAngle returns r and quadrant with x = r + quadrant·π/2, up to whole turns, for x ≥ 0.
func reduceAngle[T Float](x T) (r T, quadrant int32) {
	if x > pick[T](0x1p16, 0x1p30) && x < Inf[T](1) {
		rest, q := reduceHugeAngle(float64(x))
		return T(rest), q
	}
	n, quadrant := nearest(x, 2/math.Pi)
	hi, mid, lo := halfPi[T]()
	return FMA(n, -lo, FMA(n, -mid, FMA(n, -hi, x))), quadrant
}

// reduceHugeAngle is Payne and Hanek's method, for x > 2^-10. It multiplies x by the only bits of
// 2/π that matter: earlier ones add whole turns, and later ones are too small.
func reduceHugeAngle(x float64) (r float64, quadrant int32) {
	raw := math.Float64bits(x)
	mantissa := raw&(1<<52-1) | 1<<52
	start := uint32(raw>>52) - (1023 + 52) + 62
	first, shift := start/64, start%64
	w0, w1, w2, w3 := twoOverPi(first), twoOverPi(first+1), twoOverPi(first+2), twoOverPi(first+3)
	w0, w1, w2 = w0<<shift|w1>>(64-shift), w1<<shift|w2>>(64-shift), w2<<shift|w3>>(64-shift)

	// high and low are x·2/π mod 4, with two bits before the point.
	below, _ := bits.Mul64(mantissa, w2)
	high, low := bits.Mul64(mantissa, w1)
	low, carry := bits.Add64(low, below, 0)
	high += mantissa*w0 + carry

	// Read as signed, the fraction is the distance from the nearest quadrant. Its three pieces
	// convert exactly, so nothing is lost if the leading ones cancel.
	top := float64(float64(int64(high<<2)>>22) * 0x1p-42)
	middle := float64(float64(high&(1<<20-1)<<22|low>>42) * 0x1p-84)
	fraction := exactSum(top, middle)
	fraction.lo = FMA(float64(low&(1<<42-1)), 0x1p-126, fraction.lo)
	hi, mid, _ := halfPi[float64]()
	angle := fraction.times(hi, mid)
	return angle.hi + angle.lo, int32((high + 1<<61) >> 62)
}
