package gmath

// ComplexDiv returns a/b by Smith's method, as Go's own division does on a platform that fuses
// nothing. It is what complex division means in a kernel.
func ComplexDiv(a, b complex128) complex128 {
	x, y, u, v := real(a), imag(a), real(b), imag(b)
	var re, im float64
	if Abs(u) >= Abs(v) {
		ratio := v / u
		norm := u + float64(ratio*v)
		re, im = (x+float64(y*ratio))/norm, (y-float64(x*ratio))/norm
	} else {
		ratio := u / v
		norm := v + float64(ratio*u)
		re, im = (float64(x*ratio)+y)/norm, (float64(y*ratio)-x)/norm
	}
	if IsNaN(re) && IsNaN(im) {
		return specialQuotient(x, y, u, v)
	}
	return complex(re, im)
}

// specialQuotient returns (x+yi)/(u+vi) where Smith's method gave NaN for both parts: the answer
// is an infinity or a zero if one operand alone is the cause.
func specialQuotient(x, y, u, v float64) complex128 {
	inf := Inf[float64](1)
	var size float64
	switch {
	case u == 0 && v == 0:
		size = Copysign(inf, u)
		return complex(float64(size*x), float64(size*y))
	case (Abs(x) == inf || Abs(y) == inf) && Abs(u) < inf && Abs(v) < inf:
		size, x, y = inf, direction(x), direction(y)
	case (Abs(u) == inf || Abs(v) == inf) && Abs(x) < inf && Abs(y) < inf:
		size, u, v = 0, direction(u), direction(v)
	default:
		size = NaN[float64]()
	}
	re, im := float64(x*u)+float64(y*v), float64(y*u)-float64(x*v)
	return complex(float64(size*re), float64(size*im))
}

// direction returns ±1 for an infinity and ±0 for anything else.
func direction(x float64) float64 {
	if IsInf(x, 0) {
		return Copysign(1, x)
	}
	return Copysign(0, x)
}
