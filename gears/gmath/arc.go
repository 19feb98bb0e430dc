package gmath

// Asin returns the arcsine of x, within 2.5 ulp.
func Asin[T Float](x T) T {
	angle, folded := reduceAsin(Abs(x))
	if folded {
		angle = quadrantsLess(1, angle+angle)
	}
	return Copysign(angle, x)
}

// Acos returns the arccosine of x, within 1.5 ulp.
func Acos[T Float](x T) T {
	angle, folded := reduceAsin(Abs(x))
	switch {
	case !folded:
		return quadrantsLess(1, Copysign(angle, x))
	case x < 0:
		return quadrantsLess(2, angle+angle)
	}
	return angle + angle
}

// Atan returns the arctangent of x, within 2 ulp.
func Atan[T Float](x T) T {
	slope := Abs(x)
	steep := slope > 1
	if steep {
		slope = 1 / slope
	}
	angle := atanOctant(slope)
	if steep {
		angle = quadrantsLess(1, angle)
	}
	return Copysign(angle, x)
}

// Atan2 returns the angle of the point (x, y), in [-π, π] and within 2.5 ulp.
func Atan2[T Float](y, x T) T {
	rise, run := Abs(y), Abs(x)
	steep := rise > run
	if steep {
		rise, run = run, rise
	}
	slope := rise / run
	if rise == run { // Two zeros or two infinities have no quotient.
		slope = 1
		if rise == 0 {
			slope = 0
		}
	}
	angle := atanOctant(slope)
	if steep {
		angle = quadrantsLess(1, Copysign(angle, x))
	} else if Signbit(x) {
		angle = quadrantsLess(2, angle)
	}
	return Copysign(angle, y)
}

// reduceAsin returns asin x for x ≤ ½. Above that it is folded, and returns ½·acos x.
func reduceAsin[T Float](x T) (angle T, folded bool) {
	square := T(x * x)
	folded = x > 0.5
	if folded {
		square = FMA(x, -0.5, 0.5)
		x = Sqrt(square)
	}
	return FMA(T(square*asinPoly(square)), x, x), folded
}

// atanOctant returns atan slope, for 0 ≤ slope ≤ 1.
func atanOctant[T Float](slope T) T {
	square := T(slope * slope)
	return FMA(T(square*atanPoly(square)), slope, slope)
}

// quadrantsLess returns n·π/2 - angle, for n of 1 or 2.
func quadrantsLess[T Float](n, angle T) T {
	hi, lo, _ := halfPi[T]()
	head := exactSum(T(n*hi), -angle)
	return head.hi + FMA(n, lo, head.lo)
}
