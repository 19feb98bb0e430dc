package gmath_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/gears/gmath"
	"github.com/gogears/gogears/gears/gmath/internal/precise"
)

type number = precise.Real

var one = precise.Of(1)

// A function is one function of gmath beside its references. One of a single argument ignores y.
type function[T gmath.Float] struct {
	name  string
	bound float64 // in ulp; zero means that the result is exactly that of package math
	ours  func(x, y T) T
	std   func(x, y float64) float64
	exact func(x, y number) number
}

func unary[T gmath.Float](name string, bound float64, ours func(T) T, std func(float64) float64, exact func(number) number) function[T] {
	return function[T]{name, bound, first(ours), first(std), first(exact)}
}

func first[T any](f func(T) T) func(x, y T) T { return func(x, _ T) T { return f(x) } }

func functions[T gmath.Float]() []function[T] {
	return []function[T]{
		unary("Exp", 1.1, gmath.Exp[T], math.Exp, precise.Exp),
		unary("Exp2", 1.2, gmath.Exp2[T], math.Exp2, func(x number) number { return precise.Exp(x.Mul(precise.Ln2)) }),
		unary("Expm1", 2, gmath.Expm1[T], math.Expm1, precise.Expm1),
		unary("Log", 1, gmath.Log[T], math.Log, precise.Log),
		unary("Log1p", 1.5, gmath.Log1p[T], math.Log1p, precise.Log1p),
		unary("Log2", 1.5, gmath.Log2[T], math.Log2, logTo(2)),
		unary("Log10", 0.6, gmath.Log10[T], math.Log10, logTo(10)),
		unary("Cbrt", 0.6, gmath.Cbrt[T], math.Cbrt, odd(func(x number) number { return precise.Pow(x, one.Quo(precise.Of(3))) })),
		unary("Sqrt", 0.5, gmath.Sqrt[T], math.Sqrt, number.Sqrt),
		unary("Sin", 2, gmath.Sin[T], math.Sin, precise.Sin),
		unary("Cos", 2, gmath.Cos[T], math.Cos, precise.Cos),
		unary("Tan", 4, gmath.Tan[T], math.Tan, func(x number) number { return precise.Sin(x).Quo(precise.Cos(x)) }),
		unary("Asin", 2.5, gmath.Asin[T], math.Asin, precise.Asin),
		unary("Acos", 1.5, gmath.Acos[T], math.Acos, func(x number) number { return precise.Pi.Scale(-1).Sub(precise.Asin(x)) }),
		unary("Atan", 2, gmath.Atan[T], math.Atan, precise.Atan),
		unary("Sinh", 2, gmath.Sinh[T], math.Sinh, precise.Sinh),
		unary("Cosh", 2, gmath.Cosh[T], math.Cosh, precise.Cosh),
		unary("Tanh", 1.5, gmath.Tanh[T], math.Tanh, odd(func(x number) number { return precise.Tanh(capped(x)) })),
		unary("Asinh", 2.5, gmath.Asinh[T], math.Asinh, odd(exactAsinh)),
		unary("Acosh", 2.5, gmath.Acosh[T], math.Acosh, func(x number) number { return exactAsinh(x.Mul(x).Sub(one).Sqrt()) }),
		unary("Atanh", 2.5, gmath.Atanh[T], math.Atanh, func(x number) number { return precise.Log1p(x).Sub(precise.Log1p(x.Neg())).Scale(-1) }),
		unary("Erf", 1.5, gmath.Erf[T], math.Erf, func(x number) number { return precise.Erf(capped(x)) }),
		unary("Erfc", 5, gmath.Erfc[T], math.Erfc, func(x number) number { return precise.Erfc(capped(x)) }),
		{"Pow", 1.2, gmath.Pow[T], math.Pow, exactPow},
		{"Hypot", 1.3, gmath.Hypot[T], math.Hypot, func(x, y number) number { return x.Mul(x).Add(y.Mul(y)).Sqrt() }},
		{"Atan2", 2.5, gmath.Atan2[T], math.Atan2, exactAtan2},

		unary("Abs", 0, gmath.Abs[T], math.Abs, nil),
		unary("Floor", 0, gmath.Floor[T], math.Floor, nil),
		unary("Ceil", 0, gmath.Ceil[T], math.Ceil, nil),
		unary("Trunc", 0, gmath.Trunc[T], math.Trunc, nil),
		unary("Round", 0, gmath.Round[T], math.Round, nil),
		unary("RoundToEven", 0, gmath.RoundToEven[T], math.RoundToEven, nil),
		{"Copysign", 0, gmath.Copysign[T], math.Copysign, nil},
		{"Mod", 0, gmath.Mod[T], math.Mod, nil},
		{"Min", 0, gmath.Min[T], math.Min, nil},
		{"Max", 0, gmath.Max[T], math.Max, nil},
	}
}

// binary reports whether f is one of the inexact functions of two arguments.
func (f function[T]) binary() bool { return f.name == "Pow" || f.name == "Atan2" || f.name == "Hypot" }

func logTo(base float64) func(number) number {
	logBase := precise.Log(precise.Of(base))
	return func(x number) number { return precise.Log(x).Quo(logBase) }
}

func odd(f func(number) number) func(number) number {
	return func(x number) number { return f(x.Abs()).Mul(precise.Of(float64(x.Sign()))) }
}

// capped keeps the references quick where their functions have long since levelled out.
func capped(x number) number { return precise.Of(max(-50, min(x.Float64(), 50))) }

func exactAsinh(x number) number {
	return precise.Log1p(x.Add(x.Mul(x).Quo(one.Add(one.Add(x.Mul(x)).Sqrt()))))
}

func exactPow(x, y number) number {
	p := precise.Pow(x.Abs(), y)
	if x.Sign() < 0 && math.Mod(y.Float64(), 2) != 0 {
		return p.Neg()
	}
	return p
}

func exactAtan2(y, x number) number {
	angle := precise.Atan(y.Quo(x))
	if x.Sign() < 0 {
		return angle.Add(precise.Pi.Mul(precise.Of(float64(y.Sign()))))
	}
	return angle
}

func isSingle[T gmath.Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// bothWidths runs the two instances of a generic test.
func bothWidths(t *testing.T, narrow, wide func(*testing.T)) {
	t.Helper()
	t.Run("float32", narrow)
	t.Run("float64", wide)
}

// landmarks are where the functions change method, overflow, underflow or cross zero.
var landmarks = []float64{
	0.25, math.Ln2 / 2, 0.5, 0.625, math.Sqrt2 / 2, math.Pi / 4, 1, math.Sqrt2, math.Pi / 2, 2, math.Pi,
	1 - math.Sqrt2/2, math.Sqrt2 - 1, 9.2, 10.05, 26.5, 27.2, 87.3, 88.72, 89.4, 103.9, 126, 128, 149,
	708.4, 709.78, 710.47, 745.1, 1024, 1074, 0x1p16, 0x1p30, 0x1p56,
}

// draw returns a finite argument. It uses only exact and explicitly rounded arithmetic, so that
// every platform draws the same ones.
func draw[T gmath.Float](r *rand.Rand) T {
	unit := func() float64 { return math.FMA(r.Float64(), 2, -1) }
	sign := float64(2*r.IntN(2) - 1)
	switch r.IntN(8) {
	case 0, 1: // any exponent
		if isSingle[T]() {
			return T(math.Float32frombits(r.Uint32N(0x7f800000))) * T(sign)
		}
		return T(math.Float64frombits(r.Uint64N(0x7ff<<52)) * sign)
	case 2:
		return T(landmarks[r.IntN(len(landmarks))] * sign * (1 + math.Ldexp(unit(), -r.IntN(55))))
	case 3:
		return T(float64(r.IntN(1<<r.IntN(31))) * sign * (math.Pi / 2))
	case 4:
		return T(math.Ldexp(unit(), r.IntN(11)))
	}
	return T(math.Ldexp(unit(), r.IntN(4)-1))
}

// arguments returns a pair for f. Most random powers overflow, so half of them are aimed at the range.
func (f function[T]) arguments(r *rand.Rand) (x, y T) {
	x, y = draw[T](r), draw[T](r)
	if f.name == "Pow" && r.IntN(2) == 0 && x != 0 && gmath.Abs(x) != 1 {
		reach := 1080
		if isSingle[T]() {
			reach = 152
		}
		y = T(r.IntN(2*reach)-reach) / gmath.Log2(gmath.Abs(x))
		if x < 0 {
			y = gmath.Round(y)
		}
	}
	return x, y
}

// same reports whether a and b have the same bits, or are both NaN.
func same[T gmath.Float](a, b T) bool {
	return math.Float64bits(float64(a)) == math.Float64bits(float64(b)) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
}
