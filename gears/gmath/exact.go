package gmath

// Round returns the nearest integer, and the one farther from zero of two equally near.
func Round[T Float](x T) T {
	whole := Trunc(x)
	if Abs(x-whole) >= 0.5 {
		whole += Copysign(1, x)
	}
	return whole
}

// Modf returns the integer and fractional parts of x, both with the sign of x.
func Modf[T Float](x T) (whole, frac T) {
	whole = Trunc(x)
	return whole, Copysign(x-whole, x)
}

// Mod returns the exact remainder of x/y, with the sign of x.
func Mod[T Float](x, y T) T {
	rest, divisor := Abs(x), Abs(y)
	if IsNaN(x) || IsNaN(y) || IsInf(x, 0) || y == 0 {
		return NaN[T]()
	}
	// Long division, with digits so short that a rounded quotient is at most one too large.
	digit := int(pick[T](22, 51))
	_, low := Frexp(divisor)
	for rest >= divisor {
		_, high := Frexp(rest)
		step := Ldexp(divisor, max(high-low-digit, 0))
		rest = FMA(-Trunc(rest/step), step, rest)
		if rest < 0 {
			rest += step
		}
	}
	return Copysign(rest, x)
}

// Max is the built-in max, except that positive infinity beats NaN, as in package math.
func Max[T Float](x, y T) T {
	if IsInf(x, 1) || IsInf(y, 1) {
		return Inf[T](1)
	}
	return max(x, y)
}

// Min is the built-in min, except that negative infinity beats NaN, as in package math.
func Min[T Float](x, y T) T { return -Max(-x, -y) }
