package gmath

import "math"

// Sinh returns the hyperbolic sine of x, within 2 ulp.
func Sinh[T Float](x T) T {
	a := Abs(x)
	if a < 1 {
		square := T(a * a)
		return Copysign(FMA(T(square*sinhPoly(square)), a, a), x)
	}
	half := expScaled(a, -1)
	return Copysign(half-0.25/half, x)
}

// Cosh returns the hyperbolic cosine of x, within 2 ulp.
func Cosh[T Float](x T) T {
	half := expScaled(Abs(x), -1)
	return half + 0.25/half
}

// Tanh returns the hyperbolic tangent of x, within 1.5 ulp.
func Tanh[T Float](x T) T {
	a := Abs(x)
	if a < 0.625 {
		square := T(a * a)
		return Copysign(FMA(T(square*tanhPoly(square)), a, a), x)
	}
	return Copysign(1-2/(Exp(a+a)+1), x)
}

// huge is where x ± 1 is x to working precision, and x² does not yet overflow.
const huge = 0x1p56

// Asinh returns the inverse hyperbolic sine of x, within 2.5 ulp.
func Asinh[T Float](x T) T {
	a := Abs(x)
	excess, shift := FMA(a, a/(1+Sqrt(FMA(a, a, 1))), a), T(0)
	if a > huge {
		excess, shift = a, math.Ln2
	}
	return Copysign(Log1p(excess)+shift, x)
}

// Acosh returns the inverse hyperbolic cosine of x, within 2.5 ulp.
func Acosh[T Float](x T) T {
	above := x - 1
	excess, shift := above+Sqrt(FMA(above, above, above+above)), T(0)
	if x > huge {
		excess, shift = x, math.Ln2
	}
	if x < 1 {
		excess = NaN[T]()
	}
	return Log1p(excess) + shift
}

// Atanh returns the inverse hyperbolic tangent of x, within 2.5 ulp.
func Atanh[T Float](x T) T {
	a := Abs(x)
	excess := FMA(a+a, a/(1-a), a+a)
	if a > 1 {
		excess = NaN[T]()
	}
	return Copysign(T(0.5*Log1p(excess)), x)
}
