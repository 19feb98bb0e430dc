package stub

import (
	"cmp"
	"math/bits"
	"unsafe"
)

// Integer lists the integers of generated code.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Saturate converts x to an integer by the one rule that kernels follow on
// every device: toward zero, clamped to the range of T, and 0 for NaN.
func Saturate[T Integer](x float64) T {
	lowest := T(0)
	if ^lowest < 0 {
		lowest = 1 << (8*unsafe.Sizeof(lowest) - 1)
	}
	switch {
	case x >= float64(^lowest):
		return ^lowest
	case x > float64(lowest):
		return T(x)
	case x < 0:
		return lowest
	}
	return 0
}

// Select returns a if c holds, and b otherwise.
func Select[T Integer | float32 | float64](c bool, a, b T) T {
	if c {
		return a
	}
	return b
}

// MulHigh returns the upper half of a product.
func MulHigh(x, y uint64) uint64 {
	high, _ := bits.Mul64(x, y)
	return high
}

// Min is min, for a package that gives that name another meaning.
func Min[T cmp.Ordered](x, y T) T { return min(x, y) }

// Max is max, for a package that gives that name another meaning.
func Max[T cmp.Ordered](x, y T) T { return max(x, y) }
