package difftest

import (
	"math"
	"math/rand/v2"
	"reflect"
)

// Values returns n seeded random values, many of them at the edges of their types.
func Values[T any](n int, seed uint64) []T {
	values, r := make([]T, n), rand.New(rand.NewPCG(seed, 1)) //nolint:gosec // test data
	for i := range values {
		fill(reflect.ValueOf(&values[i]).Elem(), r)
	}
	return values
}

func fill(v reflect.Value, r *rand.Rand) {
	switch {
	case v.CanInt():
		v.SetInt(integer(r, v.Type().Bits()))
	case v.CanUint():
		v.SetUint(uint64(integer(r, v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(float(r))
	case v.CanComplex():
		v.SetComplex(complex(float(r), float(r)))
	case v.Kind() == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), r)
		}
	default:
		for _, field := range v.Fields() {
			fill(field, r)
		}
	}
}

func integer(r *rand.Rand, bits int) int64 {
	switch r.IntN(5) {
	case 0:
		return r.Int64N(5) - 2
	case 1:
		return 1<<(bits-1) - r.Int64N(2)
	case 2:
		return (2*r.Int64N(2)-1)<<r.IntN(bits) + r.Int64N(3) - 1
	case 3:
		return r.Int64N(70)
	}
	return int64(r.Uint64())
}

var edges = []float64{
	0, 0.5, 1, 1.5, 2.5, math.NaN(), math.Inf(1), 0x1p-149, 0x1p-127, 0x1p-126, 0x1p-1074, 0x1p-1022, 127.5, 255.5, 256, 32768,
	0x1p23 + 0.5, 0x1p31, 0x1p31 - 1, 0x1p32, 0x1p63, 0x1p64, math.MaxFloat32, math.MaxFloat64,
}

func float(r *rand.Rand) float64 {
	switch r.IntN(4) {
	case 0:
		return math.Copysign(edges[r.IntN(len(edges))], r.NormFloat64())
	case 1:
		return math.Ldexp(r.NormFloat64(), r.IntN(280)-150)
	}
	return r.NormFloat64() * 10
}
