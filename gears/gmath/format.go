package gmath

import (
	"math"
	"unsafe"
)

// Float is the types that the functions of this package work on.
type Float interface{ ~float32 | ~float64 }

// single reports whether T is 32 bits wide. It is a constant once T is known.
func single[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// pick returns the constant that suits the width of T.
func pick[T Float](narrow float32, wide float64) T {
	if single[T]() {
		return T(narrow)
	}
	return T(wide)
}

// Inf returns positive infinity if sign >= 0, and negative infinity otherwise.
func Inf[T Float](sign int) T {
	inf := T(math.Float32frombits(0x7f800000))
	if sign < 0 {
		inf = -inf
	}
	return inf
}

// NaN returns a quiet not-a-number.
func NaN[T Float]() T { return T(math.Float32frombits(0x7fc00000)) }

// IsNaN reports whether x is not a number.
func IsNaN[T Float](x T) bool { return x != x } //nolint:gocritic // Only NaN differs from itself.

// IsInf reports whether x is positive infinity (sign > 0), negative infinity (sign < 0) or either.
func IsInf[T Float](x T, sign int) bool {
	if sign == 0 {
		x = Abs(x)
	}
	return x == Inf[T](sign)
}

// Signbit reports whether x is negative or negative zero.
func Signbit[T Float](x T) bool {
	if single[T]() {
		return int32(math.Float32bits(float32(x))) < 0
	}
	return int64(math.Float64bits(float64(x))) < 0
}

// Frexp returns frac and exp with x = frac·2^exp and ½ ≤ |frac| < 1.
// Zeros, infinities and NaN come back as they are, with exp 0.
func Frexp[T Float](x T) (frac T, exp int) {
	m, k := split(Abs(x), 0.5)
	if !ordinary(x) {
		m, k = x, 0
	}
	return Copysign(m, x), int(k)
}

// Ldexp returns x·2^exp, correctly rounded.
func Ldexp[T Float](x T, exp int) T {
	const beyondAnyFloat = 1 << 12
	limit := 2000
	if single[T]() {
		limit = 240
	}
	frac, k := Frexp(x)
	k += min(max(exp, -beyondAnyFloat), beyondAnyFloat)
	return scale(frac, int32(min(max(k, -limit), limit)))
}

// ordinary reports whether x is finite and not zero.
func ordinary[T Float](x T) bool { return Abs(x) > 0 && Abs(x) < Inf[T](1) }

// split returns m and k with x = m·2^k and low ≤ m < 2·low, for finite x > 0.
func split[T Float](x, low T) (m T, k int32) {
	if x < pick[T](0x1p-126, 0x1p-1022) {
		x, k = T(x*0x1p54), -54
	}
	if single[T]() {
		bits := math.Float32bits(float32(x))
		e := int32(bits-math.Float32bits(float32(low))) >> 23
		return T(math.Float32frombits(bits - uint32(e)<<23)), k + e
	}
	bits := math.Float64bits(float64(x))
	e := int64(bits-math.Float64bits(float64(low))) >> 52
	return T(math.Float64frombits(bits - uint64(e)<<52)), k + int32(e)
}

// pow2 returns 2^k, which must be a normal number.
func pow2[T Float](k int32) T {
	if single[T]() {
		return T(math.Float32frombits(uint32(k)<<23 + 127<<23))
	}
	return T(math.Float64frombits(uint64(k+1023) << 52))
}

// scale returns x·2^k for x near 1. It takes two steps, of which only the second can round, so
// that k may lie beyond the exponent range and results overflow and underflow as they should.
func scale[T Float](x T, k int32) T {
	half := k >> 1
	return T(T(x*pow2[T](half)) * pow2[T](k-half))
}

// nearest returns the integer nearest to x·y, both as a float and as an int32, for |x·y| < 2^22
// in float32 and 2^31 in float64. Adding the shifter leaves that integer in the lowest bits.
func nearest[T Float](x, y T) (T, int32) {
	shifter := pick[T](0x1.8p23, 0x1.8p52)
	sum := FMA(x, y, shifter)
	if single[T]() {
		return sum - shifter, int32(math.Float32bits(float32(sum)) - math.Float32bits(float32(shifter)))
	}
	return sum - shifter, int32(math.Float64bits(float64(sum)))
}

// clamp limits x to [lo, hi] and passes NaN on.
func clamp[T Float](x, lo, hi T) T {
	if x < lo {
		x = lo
	}
	return atMost(x, hi)
}

// atMost limits x to hi and passes NaN on. It is cheaper than min, which orders zeros too.
func atMost[T Float](x, hi T) T {
	if x > hi {
		x = hi
	}
	return x
}
