package gearsbeam

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gogears/gogears/gears"
)

// Number is a type that an [Array] can hold.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64 | complex64 | complex128
}

// An Array is numbers in a shape of one to three dimensions, as an element of a PCollection or a
// field of one. It is coded as its shape and its bytes, of which it can have up to 2 GiB.
//
// Like every element it must not change: a runner may give the same one to another
// transform, or again to a bundle that it retries. The zero Array is empty.
type Array[T Number] struct {
	values []T
	shape  gears.Index
}

// ArrayOf makes an Array of values, without copying them. The shape, x first, defaults to
// the length. ArrayOf panics with a [gears.ErrExtent] if it does not fit.
func ArrayOf[T Number](values []T, shape ...int) Array[T] {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	if !fits(shape, len(values)) {
		panic(fmt.Errorf("gearsbeam: %w: %d values do not have the shape %v", gears.ErrExtent, len(values), shape))
	}
	sides := [3]int{1, 1, 1}
	copy(sides[:], shape)
	return Array[T]{values, gears.Index{X: sides[0], Y: sides[1], Z: sides[2]}}
}

// fits divides, since a product could overflow.
func fits(shape []int, n int) bool {
	if len(shape) > 3 || slices.Min(shape) < 0 {
		return false
	}
	if slices.Contains(shape, 0) {
		return n == 0
	}
	for _, side := range shape {
		if n%side != 0 {
			return false
		}
		n /= side
	}
	return n == 1
}

// Take waits for the gears spawned so far, ends the data gear and returns it as an
// Array, uncopied.
func Take[T Number](ctx context.Context, a *gears.Array[T]) (Array[T], error) {
	values, err := a.Take(ctx)
	if err != nil {
		return Array[T]{}, err
	}
	return Array[T]{values, a.Shape()}, nil
}

// Values returns the numbers, uncopied. Do not change them.
func (a Array[T]) Values() []T { return a.values }

// Len is the number of values.
func (a Array[T]) Len() int { return len(a.values) }

// Shape is the size in each dimension: 1 in those that were not given.
func (a Array[T]) Shape() gears.Index {
	if a.shape == (gears.Index{}) {
		return gears.Index{Y: 1, Z: 1}
	}
	return a.shape
}

// Gear returns a read-only data gear of the Array, uncopied. A gear that would write
// it fails: give that one a [Array.Copy].
func (a Array[T]) Gear(s *gears.Scope) *gears.Array[T] {
	shape := a.Shape()
	lent := gears.FromReadOnly(s, a.values, shape.X, shape.Y, shape.Z)
	// A slice has one data gear at a time, but an element may be in several bundles at once.
	if errors.Is(lent.Wait(context.Background()), gears.ErrOverlap) {
		return gears.FromReadOnly(s, slices.Clone(a.values), shape.X, shape.Y, shape.Z)
	}
	return lent
}

// Copy returns a data gear with a copy of the Array, for gears to change.
func (a Array[T]) Copy(s *gears.Scope) *gears.Array[T] {
	shape := a.Shape()
	return gears.FromSlice(s, slices.Clone(a.values), shape.X, shape.Y, shape.Z)
}
