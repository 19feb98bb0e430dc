package precise

import (
	"math"
	"math/big"
)

// piBits leaves a full Real after the cancellation in reducing the largest float64.
const piBits = 1536

var (
	one    = Of(1)
	longPi = gaussLegendre()

	// Pi is π.
	Pi = Real{fresh().Set(longPi)}
	// Ln2 is the natural logarithm of 2.
	Ln2 = oddSeries(one.Quo(Of(3)), 1).Scale(1)
)

func long() *big.Float { return new(big.Float).SetPrec(piBits) }

func gaussLegendre() *big.Float {
	a, b, t := long().SetInt64(1), long().Sqrt(big.NewFloat(0.5)), long().SetFloat64(0.25)
	for step := range 11 {
		mean := long().Add(a, b)
		mean.SetMantExp(mean, -1)
		gap := long().Sub(a, mean)
		t.Sub(t, gap.SetMantExp(gap.Mul(gap, gap), step))
		a, b = mean, long().Sqrt(long().Mul(a, b))
	}
	return long().Quo(long().Mul(a, a), t)
}

// TwoOverPi returns the first n ≤ 1400 bits of 2/π, as an integer.
func TwoOverPi(n int) *big.Int {
	q := long().Quo(long().SetInt64(2), longPi)
	bits, _ := q.SetMantExp(q, n).Int(nil)
	return bits
}

// series sums first + first·x·ratio(1) + first·x²·ratio(1)·ratio(2) + ...
func series(first, x Real, ratio func(n float64) (num, den float64)) Real {
	sum, term := first, first
	for n := 1.0; term.Sign() != 0 && term.Exponent() > sum.Exponent()-precision; n++ {
		num, den := ratio(n)
		term = term.Mul(x).Mul(Of(num)).Quo(Of(den))
		sum = sum.Add(term)
	}
	return sum
}

// oddSeries is atanh x for sign 1 and atan x for sign -1, where |x| is well below 1.
func oddSeries(x Real, sign float64) Real {
	return series(x, x.Mul(x), func(n float64) (float64, float64) { return sign * (2*n - 1), 2*n + 1 })
}

// Exp returns e^x.
func Exp(x Real) Real {
	k := math.Round(x.Float64() / math.Ln2)
	return Expm1(x.Sub(Ln2.Mul(Of(k)))).Add(one).Scale(int(k))
}

// Expm1 returns e^x - 1.
func Expm1(x Real) Real {
	if x.Exponent() > 0 {
		return Exp(x).Sub(one)
	}
	return series(x, x, func(n float64) (float64, float64) { return 1, n + 1 })
}

// Log returns the natural logarithm of x > 0.
func Log(x Real) Real {
	k := x.Mul(Of(math.Sqrt2)).Exponent() - 1
	return Log1p(x.Scale(-k).Sub(one)).Add(Ln2.Mul(Of(float64(k))))
}

// Log1p returns log(1+x).
func Log1p(x Real) Real {
	if x.Sign() != 0 && x.Exponent() >= 0 {
		return Log(x.Add(one))
	}
	return oddSeries(x.Quo(x.Add(Of(2))), 1).Scale(1)
}

// withinTurn returns x less a whole number of turns.
func withinTurn(x Real) Real {
	turn := long().Add(longPi, longPi)
	n, _ := long().Quo(x.f, turn).Int(nil)
	return Real{fresh().Sub(x.f, turn.Mul(turn, long().SetInt(n)))}
}

// Sin returns the sine of x.
func Sin(x Real) Real {
	r := withinTurn(x)
	return series(r, r.Mul(r), func(n float64) (float64, float64) { return -1, 2 * n * (2*n + 1) })
}

// Cos returns the cosine of x.
func Cos(x Real) Real {
	r := withinTurn(x)
	return series(one, r.Mul(r), func(n float64) (float64, float64) { return -1, 2 * n * (2*n - 1) })
}

// Atan returns the arctangent of x.
func Atan(x Real) Real {
	const halvings = 4
	for range halvings {
		x = x.Quo(one.Add(one.Add(x.Mul(x)).Sqrt()))
	}
	return oddSeries(x, -1).Scale(halvings)
}

// Asin returns the arcsine of x.
func Asin(x Real) Real { return Atan(x.Quo(one.Add(one.Sub(x.Mul(x)).Sqrt()))).Scale(1) }

// Sinh returns the hyperbolic sine of x.
func Sinh(x Real) Real { return Expm1(x).Sub(Expm1(x.Neg())).Scale(-1) }

// Cosh returns the hyperbolic cosine of x.
func Cosh(x Real) Real { return Exp(x).Add(Exp(x.Neg())).Scale(-1) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Real) Real { return Sinh(x).Quo(Cosh(x)) }

// Pow returns x^y for x > 0.
func Pow(x, y Real) Real { return Exp(y.Mul(Log(x))) }

// erfTail is where the power series, which cancels, gives way to the continued fraction.
const erfTail = 6

// Erf returns the error function of x.
func Erf(x Real) Real {
	if math.Abs(x.Float64()) > erfTail {
		return one.Sub(Erfc(x.Abs())).Mul(Of(float64(x.Sign())))
	}
	sum := series(x, x.Mul(x), func(n float64) (float64, float64) { return 1 - 2*n, n * (2*n + 1) })
	return sum.Scale(1).Quo(Pi.Sqrt())
}

// Erfc returns 1 - Erf(x).
func Erfc(x Real) Real {
	if x.Float64() <= erfTail {
		return one.Sub(Erf(x))
	}
	fraction := x
	for n := 100.0; n > 0; n-- {
		fraction = x.Add(Of(n / 2).Quo(fraction))
	}
	return Exp(x.Mul(x).Neg()).Quo(fraction.Mul(Pi.Sqrt()))
}
