// Package reductions tests reductions and the commutative mode against
// sequential models of them.
package reductions

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

//gears:kernel T=float32,int64
//gears:reduce gears.Sum
func sum[T float32 | int64](i gears.Index, a []T) T { return a[i.X] }

// A mark shows any change in the order of its making, since mix is neither
// commutative nor associative.
type mark uint32

func mix(a, b mark) mark { return (a<<5|a>>27)*0x9e3779b1 + b }

//gears:kernel
//gears:reduce mix
func trace(i gears.Index, seed mark) mark {
	return mix(mix(mix(seed, mark(i.X)), mark(i.Y)), mark(i.Z))
}

// stir reads and writes data, and fails at an element that equals trap.
//
//gears:kernel
//gears:reduce mix
func stir(i gears.Index, from, to []mark, trap mark) mark {
	v := from[i.X]
	if v == trap {
		panic("trapped")
	}
	to[i.X] = mix(v, mark(i.X))
	return v
}

type peak[T float32 | float64] struct {
	Value T
	At    int32
}

func higher[T float32 | float64](a, b peak[T]) peak[T] {
	if b.Value > a.Value || b.Value == a.Value && b.At < a.At {
		return b
	}
	return a
}

//gears:kernel T=float64
//gears:reduce higher
func highest[T float32 | float64](i gears.Index, g gears.Grid[T]) peak[T] {
	return peak[T]{g.At(i.X, i.Y), int32(i.Y*g.Width() + i.X)}
}

func gcd(a, b uint32) uint32 {
	if a == 0 || b == 0 {
		panic("no divisor")
	}
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// divisor has a loop, and an operator that fails on a lane with no value.
//
//gears:kernel
//gears:reduce gcd
func divisor(i gears.Index, a []uint32) uint32 {
	v := a[i.X]
	for v > 0 && v%2 == 0 {
		v /= 2
	}
	return v
}

//gears:kernel
func bump(i gears.Index, a []mark, by *mark) { a[i.X] += *by }
