package gmath_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/gogears/gogears/gears/gmath"
)

func TestComplexDivOfExactAndSpecialValues(t *testing.T) {
	// Products of these are exact, so Go's own quotient is the same whether or not it fuses.
	parts := []float64{0, math.Copysign(0, -1), 1, -2, 0.25, math.Inf(1), math.Inf(-1), math.NaN()}
	var values []complex128
	for _, re := range parts {
		for _, im := range parts {
			values = append(values, complex(re, im))
		}
	}
	for _, a := range values {
		for _, b := range values {
			if got, want := gmath.ComplexDiv(a, b), a/b; !same(real(got), real(want)) || !same(imag(got), imag(want)) {
				t.Errorf("%v / %v = %v, want %v", a, b, got, want)
			}
		}
	}
}

func TestComplexDivAvoidsOverflow(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		size := complex(math.Ldexp(1, r.IntN(1900)-950), 0)
		a, b := complex(r.NormFloat64(), r.NormFloat64()), complex(r.NormFloat64(), r.NormFloat64())
		if got := gmath.ComplexDiv(a*size, b*size); !(cmplx.Abs(got*b-a) <= 1e-15*cmplx.Abs(a)) {
			t.Fatalf("%v / %v = %v", a*size, b*size, got)
		}
	}
}
