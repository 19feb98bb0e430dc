// Package mixed tests where features meet. Its programs use overlapping tiles in fused,
// reducing, commuting and library gears, under replay, nesting, hints, cancellation,
// memory limits and random placement, and have to equal a sequential run.
package mixed

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

//gears:kernel
//gears:portable
func fill(i gears.Index, k uint32, out gears.Grid[uint32]) { out.Set(i.X, i.Y, k+uint32(i.X+7*i.Y)) }

//gears:kernel
//gears:portable
func triple(i gears.Index, in, out gears.Grid[uint32]) { out.Set(i.X, i.Y, 3*in.At(i.X, i.Y)+1) }

//gears:kernel
//gears:portable
func add(i gears.Index, k uint32, out gears.Grid[uint32]) { out.Set(i.X, i.Y, out.At(i.X, i.Y)+k) }

//gears:kernel
//gears:portable
func scale(i gears.Index, k *uint32, out gears.Grid[uint32]) {
	out.Set(i.X, i.Y, 5*out.At(i.X, i.Y)+*k)
}

//gears:kernel
//gears:portable
//gears:reduce gears.Sum
func weigh(i gears.Index, in gears.Grid[uint32]) uint32 { return in.At(i.X, i.Y) * uint32(i.X+1) }

//gears:kernel
//gears:portable
//gears:reduce gears.Sum
func carry(i gears.Index, in, out gears.Grid[uint32]) uint32 {
	out.Set(i.X, i.Y, in.At(i.X, i.Y)+9)
	return in.At(i.X, i.Y)
}
