package gmath

import "math"

// Erf returns the error function of x, within 1.5 ulp.
func Erf[T Float](x T) T {
	a := Abs(x)
	if a < 1 {
		return Copysign(FMA(erfPoly(T(a*a)), a, a), x)
	}
	return Copysign(1-upperTail(a), x)
}

// Erfc returns 1 - Erf(x), within 5 ulp even where that is tiny.
func Erfc[T Float](x T) T {
	tail := upperTail(Abs(x))
	if x < 0 {
		tail = 2 - tail
	}
	return tail
}

// upperTail returns erfc a for a ≥ 0. Once exp(-a²) and the decay like 1/a are taken out, what is
// left is smooth in q = (a-c)/(a+c), so one polynomial serves the whole range with no branch.
func upperTail[T Float](a T) T {
	a = atMost(a, pick[T](10.125, 27.375)) // The result there already rounds to zero.
	c := pick[T](2, 4)
	inverse := reciprocal(a + c)
	q := FMA(-(c + c), inverse, 1)
	q = FMA(FMA(q, -a, FMA(q+1, -c, a)), inverse, q) // The polynomial would magnify q's error.

	// Scaling by way of 2^64 keeps a subnormal result from being rounded twice.
	r, k := reduceExp(exactProduct(a, -a))
	tail := T(T(erfcPoly(q)*inverse) * expReduced(r.hi+r.lo))
	return T(T(tail*pow2[T](k+64)) * 0x1p-64)
}

// reciprocal returns 1/x within an ulp, for a moderate x > 0. In float32 that takes half the
// instructions of a GPU's correctly rounded division, and no branch: negating the bits of x is
// right to 5%, a step of third order makes that 0.013%, and one of second order does the rest.
func reciprocal[T Float](x T) T {
	if !single[T]() {
		return 1 / x
	}
	const one, balance = 0x3f800000, 0xcee00 // The second centres the error of the first guess.
	y := T(math.Float32frombits(2*one - balance - math.Float32bits(float32(x))))
	e := FMA(-x, y, 1)
	y = FMA(FMA(e, e, e), y, y)
	return FMA(FMA(-x, y, 1), y, y)
}
