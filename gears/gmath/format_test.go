package gmath_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/gogears/gogears/gears/gmath"
)

func TestTakingApart(t *testing.T) { bothWidths(t, testTakingApart[float32], testTakingApart[float64]) }

func testTakingApart[T gmath.Float](t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	values := edges[T]()
	for range 5000 {
		values = append(values, draw[T](r))
	}
	for _, x := range values {
		checkClassification(t, x)
		frac, exp := gmath.Frexp(x)
		if f, e := math.Frexp(float64(x)); !same(frac, T(f)) || exp != e {
			t.Errorf("Frexp(%v) = %v, %d, want %v, %d", x, frac, exp, f, e)
		}
		whole, part := gmath.Modf(x)
		if w, p := math.Modf(float64(x)); !same(whole, T(w)) || !same(part, T(p)) {
			t.Errorf("Modf(%v) = %v, %v, want %v, %v", x, whole, part, w, p)
		}
		for _, k := range []int{r.IntN(600) - 300, r.IntN(4400) - 2200, math.MinInt, math.MaxInt} {
			want := T(math.Ldexp(float64(x), max(-9999, min(k, 9999))))
			if got := gmath.Ldexp(x, k); !same(got, want) {
				t.Errorf("Ldexp(%v, %d) = %v, want %v", x, k, got, want)
			}
		}
	}
}

func checkClassification[T gmath.Float](t *testing.T, x T) {
	t.Helper()
	wide := float64(x)
	if gmath.IsNaN(x) != math.IsNaN(wide) || gmath.Signbit(x) != math.Signbit(wide) {
		t.Errorf("IsNaN(%v) = %v, Signbit = %v", x, gmath.IsNaN(x), gmath.Signbit(x))
	}
	for sign := -1; sign <= 1; sign++ {
		if gmath.IsInf(x, sign) != math.IsInf(wide, sign) {
			t.Errorf("IsInf(%v, %d) = %v", x, sign, gmath.IsInf(x, sign))
		}
	}
}

func TestFMA32RoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	roundedTwice := 0
	for range 40000 {
		x, y, z := draw[float32](r), draw[float32](r), draw[float32](r)
		if r.IntN(2) == 0 {
			// The product is a hair short of half an ulp of z, which may be subnormal or the largest float32.
			hair := float32(r.IntN(64)+1) * 0x1p-23
			_, e := math.Frexp(float64(z))
			x, y = (1+hair)*0x1p-30, float32(math.Ldexp(float64(1-hair), min(max(e, -125)+5, 127)))
		}
		sum := new(big.Float).SetPrec(1000).SetFloat64(float64(x) * float64(y))
		want, _ := sum.Add(sum, big.NewFloat(float64(z))).Float32()
		if got := gmath.FMA(x, y, z); !same(got, want) {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
		if float32(math.FMA(float64(x), float64(y), float64(z))) != want {
			roundedTwice++
		}
	}
	if roundedTwice < 1000 {
		t.Errorf("only %d of the cases tell one rounding from two", roundedTwice)
	}
}

func TestFMA32SpecialValues(t *testing.T) {
	inf := float32(math.Inf(1))
	values := []float32{0, float32(math.Copysign(0, -1)), 1, -1, math.MaxFloat32, inf, -inf, inf - inf}
	for _, x := range values {
		for _, y := range values {
			for _, z := range values {
				want := float32(math.FMA(float64(x), float64(y), float64(z)))
				if got := gmath.FMA(x, y, z); !same(got, want) {
					t.Errorf("FMA(%v, %v, %v) = %v, want %v", x, y, z, got, want)
				}
			}
		}
	}
}
