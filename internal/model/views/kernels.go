// Package views tests views, eviction and several devices together. Its tests draw
// programs over overlapping tiles of two arrays, and compare each run with a model that
// keeps a value and a failure for every element.
package views

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// A lane is one number of an element.
type lane interface{ uint8 | uint32 }

// An element has 1, 3, 4 or 12 bytes.
type element[L lane] interface{ [1]L | [3]L }

// mix is every kernel's arithmetic.
func mix[L lane, T element[L]](a, b T, k int) T {
	for j := range len(a) {
		a[j] = 5*a[j] + 3*b[j] + L(k+j)
	}
	return a
}

//gears:kernel L=uint8 T=[1]uint8,[3]uint8
//gears:kernel L=uint32 T=[1]uint32,[3]uint32
//gears:portable L=uint8
func fill[L lane, T element[L]](i gears.Index, k int, out gears.Grid[T]) {
	var zero T
	out.Set(i.X, i.Y, mix[L](zero, zero, k+i.X+7*i.Y))
}

// blend keeps to its own index, and so fuses. It fails at one index, if the extent reaches that.
//
//gears:kernel L=uint8 T=[1]uint8,[3]uint8
//gears:kernel L=uint32 T=[1]uint32,[3]uint32
//gears:portable L=uint8
func blend[L lane, T element[L]](i gears.Index, trip int, a, out gears.Grid[T]) {
	if i.X == trip {
		panic("tripped")
	}
	out.Set(i.X, i.Y, mix[L](out.At(i.X, i.Y), a.At(i.X, i.Y), i.Y))
}

// gather reads a tile of any size.
//
//gears:kernel L=uint8 T=[1]uint8,[3]uint8
//gears:kernel L=uint32 T=[1]uint32,[3]uint32
//gears:portable L=uint8
func gather[L lane, T element[L]](i gears.Index, a, out gears.Grid[T]) {
	x, y := min(i.X, a.Width()-1), min(i.Y, a.Height()-1)
	out.Set(i.X, i.Y, mix[L](a.At(x, y), a.At(a.Width()-1-x, a.Height()-1-y), i.X))
}

//gears:kernel L=uint8 T=[1]uint8,[3]uint8
//gears:kernel L=uint32 T=[1]uint32,[3]uint32
//gears:portable L=uint8
func stir[L lane, T element[L]](i gears.Index, k int, a []T) { a[i.X] = mix[L](a[i.X], a[i.X], k) }
