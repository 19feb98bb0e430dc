package gmath

import "math"

// Log returns the natural logarithm of x, within 1 ulp.
func Log[T Float](x T) T {
	f, k := reduceLog(x)
	return logSpecial(x, logSum(k, f, 0))
}

// Log1p returns log(1+x), within 1.5 ulp, however near x is to zero.
func Log1p[T Float](x T) T {
	sum := 1 + x
	f, k := reduceLog(sum)
	lost := (x - (sum - 1)) / sum
	if k == 0 {
		f, lost = x, 0
	}
	return logSpecial(sum, Copysign(logSum(k, f, lost), x))
}

// Log2 returns the binary logarithm of x, within 1.5 ulp and exactly for a power of two.
func Log2[T Float](x T) T {
	f, k := reduceLog(x)
	hi, lo := log2E[T]()
	return logSpecial(x, k+FMA(f, hi, FMA(logTail(f, 0), hi, T(f*lo))))
}

// Log10 returns the decimal logarithm of x, within 0.6 ulp and exactly for a power of ten.
func Log10[T Float](x T) T {
	hi, lo := log10E[T]()
	y := logWide(x).times(hi, lo)
	return logSpecial(x, y.hi+y.lo)
}

// reduceLog returns f and k with x = (1+f)·2^k and √½ ≤ 1+f < √2.
func reduceLog[T Float](x T) (f, k T) {
	m, e := split(x, math.Sqrt2/2)
	return m - 1, T(e)
}

// logSpecial returns y, or the logarithm of x if x is not finite and positive.
func logSpecial[T Float](x, y T) T {
	if finite := x < Inf[T](1); !finite {
		y = x
	}
	if x < 0 {
		y = NaN[T]()
	}
	if x == 0 {
		y = Inf[T](-1)
	}
	return y
}

// logSum returns k·ln 2 + log(1+f) + small.
func logSum[T Float](k, f, small T) T {
	hi, lo := ln2[T]()
	return FMA(k, hi, f+logTail(f, FMA(k, lo, small)))
}

// logTail returns log(1+f) - f + small. In float64 a direct polynomial would be long enough to
// cost more than the division in log(1+f) = 2·atanh(f/(2+f)).
func logTail[T Float](f, small T) T {
	if single[T]() {
		return FMA(T(f*logPoly(f)), f, small)
	}
	s := f / (2 + f)
	square, half := T(s*s), T(0.5*f)
	return FMA(-half, f, FMA(s, FMA(half, f, T((square+square)*logPoly(square))), small))
}

// logWide returns log x with a dozen bits to spare, which Pow needs, for finite x > 0.
func logWide[T Float](x T) wide[T] {
	f, k := reduceLog(x)
	divisor := exactSum(2, f)
	inverse := 1 / divisor.hi
	hi := T(f * inverse)
	s := wide[T]{hi, T(FMA(-hi, divisor.lo, FMA(-hi, divisor.hi, f)) * inverse)}

	// atanh s = s + s³·(⅓ + s²·P(s²))
	square := s.times(s.hi, s.lo)
	thirdHi, thirdLo := third[T]()
	factor := exactSum(thirdHi, FMA(square.hi+square.lo, logWidePoly(square.hi), thirdLo))
	atanh := s.plus(square.times(s.hi, s.lo).times(factor.hi, factor.lo))

	ln2Hi, ln2Lo := ln2[T]()
	return wide[T]{k, 0}.times(ln2Hi, ln2Lo).plus(wide[T]{atanh.hi + atanh.hi, atanh.lo + atanh.lo})
}
