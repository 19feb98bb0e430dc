package gmath

import "math"

// gearsc replaces each exported function in this file by one instruction.

// FMA returns x·y + z, rounded once.
func FMA[T Float](x, y, z T) T {
	if !single[T]() {
		return T(math.FMA(float64(x), float64(y), float64(z)))
	}
	// The product is exact in float64. Rounding the sum twice goes wrong only if the first
	// rounding lands halfway between two float32s, and such a value ends in at least 28 zeros.
	product := float64(float64(x) * float64(y))
	sum := product + float64(z)
	if math.Float64bits(sum)&(1<<28-1) == 0 && float64(float32(sum)) != sum {
		sum = towardExact(sum, product, float64(z))
	}
	return T(sum)
}

// towardExact moves sum, the rounded a+b, by one step toward the exact a+b if they differ.
func towardExact(sum, a, b float64) float64 {
	part := sum - a
	if lost := (a - (sum - part)) + (b - part); lost > 0 || lost < 0 {
		return math.Nextafter(sum, math.Copysign(math.MaxFloat64, lost))
	}
	return sum
}

// Sqrt returns the square root of x, correctly rounded.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Abs returns the absolute value of x.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Copysign returns the magnitude of x with the sign of sign.
func Copysign[T Float](x, sign T) T { return T(math.Copysign(float64(x), float64(sign))) }

// Floor returns the greatest integer that is at most x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Ceil returns the least integer that is at least x.
func Ceil[T Float](x T) T { return T(math.Ceil(float64(x))) }

// Trunc returns the integer part of x.
func Trunc[T Float](x T) T { return T(math.Trunc(float64(x))) }

// RoundToEven returns the nearest integer, and the even one of two equally near.
func RoundToEven[T Float](x T) T { return T(math.RoundToEven(float64(x))) }
