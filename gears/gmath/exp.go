package gmath

// Exp returns e^x, within 1.1 ulp.
func Exp[T Float](x T) T { return expScaled(x, 0) }

// Exp2 returns 2^x, within 1.2 ulp and exactly for an integer x.
func Exp2[T Float](x T) T {
	limit := pick[T](160, 1100)
	x = clamp(x, -limit, limit)
	n, k := nearest(x, 1)
	r := x - n
	return scale(FMA(exp2Poly(r), r, 1), k)
}

// Expm1 returns e^x - 1, within 2 ulp, however near x is to zero.
func Expm1[T Float](x T) T {
	r, k := reduceExp(wide[T]{clamp(x, -40, pick[T](88.8, 709.9)), 0})
	r = exactSum(r.hi, r.lo)
	tail := FMA(T(r.hi*r.hi), expPoly(r.hi), FMA(r.lo, r.hi, r.lo))
	if k == 0 {
		return Copysign(r.hi+tail, x)
	}
	// 2^k itself may overflow where the result does not.
	half := pow2[T](k - 1)
	y := FMA(half, tail, FMA(half, r.hi, half-0.5))
	return y + y
}

// expLimit is a bound on |x| past which e^x, even halved, is zero or infinite.
func expLimit[T Float]() T { return pick[T](110, 760) }

// reduceExp returns r and k with x = k·ln 2 + r and |r| ≤ ½·ln 2, for |x| ≤ expLimit.
func reduceExp[T Float](x wide[T]) (r wide[T], k int32) {
	inverse, _ := log2E[T]()
	n, k := nearest(x.hi, inverse)
	hi, lo := ln2[T]()
	return wide[T]{FMA(n, -hi, x.hi), FMA(n, -lo, x.lo)}, k
}

// expReduced returns e^r for |r| ≤ ½·ln 2.
func expReduced[T Float](r T) T { return FMA(FMA(expPoly(r), r, 1), r, 1) }

// expScaled returns e^x·2^shift, with no overflow on the way.
func expScaled[T Float](x T, shift int32) T {
	r, k := reduceExp(wide[T]{clamp(x, -expLimit[T](), expLimit[T]()), 0})
	return scale(expReduced(r.hi+r.lo), k+shift)
}

// expWide returns e^x. The error before its last rounding is well under half an ulp, so a result
// that T can hold comes out exactly.
func expWide[T Float](x wide[T]) T {
	if Abs(x.hi) > expLimit[T]() {
		x = wide[T]{Copysign(expLimit[T](), x.hi), 0}
	}
	r, k := reduceExp(x)
	r = exactSum(r.hi, r.lo)
	head := exactSum(1, r.hi)
	tail := FMA(T(r.hi*r.hi), expPoly(r.hi), FMA(r.lo, head.hi, head.lo))
	return scale(head.hi+tail, k)
}
