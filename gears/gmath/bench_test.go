package gmath_test

import (
	"testing"

	"github.com/gogears/gogears/gears/gmath"
)

func BenchmarkFloat32(b *testing.B) { benchmarkFunctions[float32](b) }
func BenchmarkFloat64(b *testing.B) { benchmarkFunctions[float64](b) }

func benchmarkFunctions[T gmath.Float](b *testing.B) {
	for _, f := range functions[T]() {
		b.Run(f.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				f.ours(T(i&1023)/1031+0.001, 0.7)
			}
		})
	}
}
