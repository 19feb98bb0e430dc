package gmath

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
	inverse := 1 / (a + c)
	q := FMA(-(c + c), inverse, 1)
	q = FMA(FMA(q, -a, FMA(q+1, -c, a)), inverse, q) // The polynomial would magnify q's error.

	exponent := exactProduct(a, -a)
	r, k := reduceExp(exponent.hi)
	return scale(T(T(erfcPoly(q)*inverse)*expReduced(r.hi+(r.lo+exponent.lo))), k)
}
