package gmath

import "math"

// Pow returns x^y, within 1.2 ulp, and exactly if T can hold the result.
func Pow[T Float](x, y T) T {
	base := Abs(x)
	result := expWide(logWide(base).times(y, 0))
	if !ordinary(base) {
		result = 0
		if (base == 0) == (y < 0) {
			result = Inf[T](1)
		}
	}
	if base == 1 {
		result = 1
	}
	whole, half := Trunc(y) == y, T(0.5*y)
	if whole && Trunc(half) != half {
		result = Copysign(result, x)
	}
	if IsNaN(x) || IsNaN(y) || x < 0 && ordinary(x) && !whole {
		result = NaN[T]()
	}
	if x == 1 || y == 0 {
		result = 1
	}
	return result
}

// Cbrt returns the cube root of x, within 0.6 ulp.
func Cbrt[T Float](x T) T {
	// The bias keeps the exponent positive, so that dividing it by three rounds down.
	const bias, cbrt2 = 400, 1.2599210498948732
	m, k := split(Abs(x), math.Sqrt2/2)
	thirds, rest := uint32(k+3*bias)/3, uint32(k+3*bias)%3
	root := cbrtPoly(m)
	if rest > 0 {
		root = T(root * cbrt2)
	}
	if rest > 1 {
		root = T(root * cbrt2)
	}
	m = T(m * pow2[T](int32(rest)))
	root = refineCbrt(root, m)
	if !single[T]() {
		root = refineCbrt(root, m)
	}
	root = T(root * pow2[T](int32(thirds)-bias))
	if !ordinary(x) {
		root = x
	}
	return Copysign(root, x)
}

// refineCbrt is a Newton step toward ∛m, which doubles the correct digits of root.
func refineCbrt[T Float](root, m T) T {
	square := exactProduct(root, root)
	excess := FMA(square.lo, root, FMA(square.hi, root, -m))
	return root - excess/T(3*square.hi)
}

// Hypot returns √(x² + y²), within 1.3 ulp and with no needless overflow or underflow.
func Hypot[T Float](x, y T) T {
	large, small := Abs(x), Abs(y)
	if large < small {
		large, small = small, large
	}
	up, down := pick[T](0x1p90, 0x1p600), pick[T](0x1p-90, 0x1p-600)
	before, after := T(1), T(1)
	if large > pick[T](0x1p50, 0x1p400) {
		before, after = down, up
	}
	if large < pick[T](0x1p-40, 0x1p-400) {
		before, after = up, down
	}
	large, small = T(large*before), T(small*before)
	result := T(Sqrt(FMA(large, large, T(small*small))) * after)
	if IsInf(x, 0) || IsInf(y, 0) {
		result = Inf[T](1)
	}
	return result
}
