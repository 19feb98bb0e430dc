package gmath_test

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/gogears/gogears/gears/gmath"
	"github.com/gogears/gogears/gears/gmath/internal/precise"
)

var samples = flag.Int("samples", 600, "arguments to try for each function and width")

// ulps returns how far got is from want, in units of the last place of want in T.
func ulps[T gmath.Float](got T, want number) float64 {
	digits, lowest, highest := 53, -1021, 1024
	if isSingle[T]() {
		digits, lowest, highest = 24, -125, 128
	}
	if gmath.IsNaN(got) {
		return math.Inf(1)
	}
	if want.Exponent() > highest {
		want = precise.Of(float64(want.Sign())).Scale(highest)
	}
	have := precise.Of(math.Copysign(1, float64(got))).Scale(highest)
	if !math.IsInf(float64(got), 0) {
		have = precise.Of(float64(got))
	}
	exponent := lowest
	if want.Sign() != 0 {
		exponent = max(want.Exponent(), lowest)
	}
	return have.Sub(want).Abs().Scale(digits - exponent).Float64()
}

// errorAt returns the error of f in ulp. Package math settles the special values, and the exact
// reference all others, since package math is itself off by more than these bounds in places.
func (f function[T]) errorAt(x, y T) float64 {
	got, std := f.ours(x, y), f.std(float64(x), float64(y))
	if f.bound == 0 || f.isSpecial(float64(x), float64(y), std) {
		if same(got, T(std)) {
			return 0
		}
		return math.Inf(1)
	}
	return ulps(got, f.exact(precise.Of(float64(x)), precise.Of(float64(y))))
}

func (f function[T]) isSpecial(x, y, std float64) bool {
	special := func(v float64) bool { return v == 0 || math.IsNaN(v) || math.IsInf(v, 0) }
	switch f.name {
	case "Pow":
		return special(x) || special(y) || math.IsNaN(std) || math.Abs(y*math.Log(math.Abs(x))) > 2000
	case "Atan2", "Hypot":
		return special(x) || special(y)
	case "Exp", "Exp2", "Expm1", "Sinh", "Cosh":
		return special(x) || math.Abs(x) > 2000
	}
	return special(x) || math.IsNaN(std) || math.Abs(x) == 1 && special(std)
}

func TestErrorBounds(t *testing.T) { bothWidths(t, testErrorBounds[float32], testErrorBounds[float64]) }

func testErrorBounds[T gmath.Float](t *testing.T) {
	for _, f := range functions[T]() {
		t.Run(f.name, func(t *testing.T) {
			worst, x, y := f.worstError(*samples)
			t.Logf("%.3f ulp at (%v, %v)", worst, x, y)
			if worst > f.bound {
				t.Errorf("got %v, which is beyond the bound of %v ulp", f.ours(x, y), f.bound)
			}
		})
	}
}

func (f function[T]) worstError(n int) (worst float64, atX, atY T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		x, y := f.arguments(r)
		if e := f.errorAt(x, y); e > worst {
			worst, atX, atY = e, x, y
		}
	}
	return worst, atX, atY
}

func TestErrorBoundsNoticeAFewUlp(t *testing.T) {
	f := unary("Exp", 1.1, func(x float64) float64 { return gmath.Exp(x) * (1 + 0x1p-51) }, math.Exp, precise.Exp)
	if worst, _, _ := f.worstError(100); worst < 2 || worst > 6 {
		t.Errorf("an error of 2 to 4 ulp was planted, and %v was measured", worst)
	}
}

func edges[T gmath.Float]() []T {
	tiny, normal, largest := math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64
	if isSingle[T]() {
		tiny, normal, largest = math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32
	}
	values := []T{T(math.NaN())}
	for _, v := range []float64{
		0, tiny, 3 * tiny, normal - tiny, normal, 0.5 - 0x1p-54, 0.5 - 0x1p-25, 0.5, 1 - 0x1p-53, 1 - 0x1p-24,
		1, 1 + 0x1p-52, 1 + 0x1p-23, 1.5, 2, 2.5, 3, 1<<23 + 1, 1<<52 + 1, 1 << 63, largest, math.Inf(1),
		// The float32 and the float64 that lie nearest to a multiple of π/2.
		16367173 * 0x1p72, 6381956970095103 * 0x1p797,
	} {
		values = append(values, T(v), T(-v))
	}
	return values
}

func TestEdgeValues(t *testing.T) { bothWidths(t, testEdgeValues[float32], testEdgeValues[float64]) }

func testEdgeValues[T gmath.Float](t *testing.T) {
	for _, f := range functions[T]() {
		seconds := []T{1}
		if f.bound == 0 || f.binary() {
			seconds = edges[T]()
		}
		for _, x := range edges[T]() {
			for _, y := range seconds {
				if e := f.errorAt(x, y); e > f.bound {
					t.Errorf("%s(%v, %v) = %v, off by %.3g ulp", f.name, x, y, f.ours(x, y), e)
				}
			}
		}
	}
}

func TestExactResults(t *testing.T) {
	bothWidths(t, testExactResults[float32], testExactResults[float64])
}

func testExactResults[T gmath.Float](t *testing.T) {
	check := func(name string, x, got, want T) {
		t.Helper()
		if got != want {
			t.Errorf("%s at %v = %v, want exactly %v", name, x, got, want)
		}
	}
	for k := -1074; k < 1024; k++ {
		if p := T(math.Ldexp(1, k)); p != 0 && !gmath.IsInf(p, 0) {
			check("Exp2", T(k), gmath.Exp2(T(k)), p)
			check("Pow(2, ·)", T(k), gmath.Pow(2, T(k)), p)
			check("Log2", p, gmath.Log2(p), T(k))
		}
	}
	for base := int64(2); base < 4000; base++ {
		power := big.NewInt(1)
		for n := T(0); ; n++ {
			wide, accuracy := power.Float64()
			if accuracy != big.Exact || float64(T(wide)) != wide {
				break
			}
			check("Pow", T(base), gmath.Pow(T(base), n), T(wide))
			if n == 2 {
				check("Pow(·, ½)", T(wide), gmath.Pow(T(wide), 0.5), T(base))
			}
			if n == 3 {
				check("Cbrt", T(wide), gmath.Cbrt(T(wide)), T(base))
			}
			if base == 10 {
				check("Log10", T(wide), gmath.Log10(T(wide)), n)
			}
			power.Mul(power, big.NewInt(base))
		}
	}
}
