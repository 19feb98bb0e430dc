// Package precise is slow, plain 256-bit arithmetic. It is the yardstick for gmath: the
// polynomials are fitted to it and the error bounds are tested against it, so it shares no
// code or method with gmath.
package precise

import "math/big"

const precision = 256

// Real is an immutable finite number.
type Real struct{ f *big.Float }

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

// Of returns exactly x.
func Of(x float64) Real { return Real{fresh().SetFloat64(x)} }

// Add returns x+y.
func (x Real) Add(y Real) Real { return Real{fresh().Add(x.f, y.f)} }

// Sub returns x-y.
func (x Real) Sub(y Real) Real { return Real{fresh().Sub(x.f, y.f)} }

// Mul returns x·y.
func (x Real) Mul(y Real) Real { return Real{fresh().Mul(x.f, y.f)} }

// Quo returns x/y.
func (x Real) Quo(y Real) Real { return Real{fresh().Quo(x.f, y.f)} }

// Neg returns -x.
func (x Real) Neg() Real { return Real{fresh().Neg(x.f)} }

// Abs returns |x|.
func (x Real) Abs() Real { return Real{fresh().Abs(x.f)} }

// Sqrt returns √x.
func (x Real) Sqrt() Real { return Real{fresh().Sqrt(x.f)} }

// Scale returns x·2^n.
func (x Real) Scale(n int) Real { return Real{fresh().SetMantExp(x.f, n)} }

// Exponent returns the n for which ½ ≤ |x|/2^n < 1, or 0 for zero.
func (x Real) Exponent() int { return x.f.MantExp(nil) }

// Sign returns -1, 0 or 1.
func (x Real) Sign() int { return x.f.Sign() }

// Float64 returns the nearest float64.
func (x Real) Float64() float64 {
	f, _ := x.f.Float64()
	return f
}

// Float32 returns the nearest float32.
func (x Real) Float32() float32 {
	f, _ := x.f.Float32()
	return f
}
