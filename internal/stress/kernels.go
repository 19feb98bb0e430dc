// Package stress looks for whole kinds of fault. Its tests have a few workloads, which between
// them reach every way in which the runtime runs gears and moves data. Each is run with a
// failure at every driver call in turn, with a cancellation or Close at every point, in a crowd, on
// one thread, and over and over. Every read has to give the right value or a named error, and
// nothing may hang or be left behind.
//
// By default the tests take a sample. With -every they leave nothing out.
package stress

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// step does not commute with itself, so a gear that is lost, repeated or out of order shows.
//
//gears:kernel
//gears:portable
func step(i gears.Index, k uint32, a []uint32) { a[i.X] = 3*a[i.X] + k }

//gears:kernel
//gears:portable
func offset(i gears.Index, k uint32, from, to []uint32) { to[i.X] = from[i.X] + k }

// rotate cannot be fused with the writer of its input.
//
//gears:kernel
//gears:portable
func rotate(i gears.Index, from, to []uint32) { to[i.X] += from[(i.X+1)%len(from)] }

//gears:kernel
//gears:portable
func trip(i gears.Index, at int, a []uint32) {
	if i.X == at {
		panic("tripped")
	}
	a[i.X]++
}

//gears:kernel
//gears:portable
func blur(i gears.Index, halo, tile gears.Grid[uint32]) {
	tile.Set(i.X, i.Y, halo.At(i.X, i.Y+1)+3*halo.At(i.X+2, i.Y+1)+halo.At(i.X+1, i.Y)+5*halo.At(i.X+1, i.Y+2))
}

//gears:kernel
//gears:portable
//gears:reduce gears.Sum
func sum(i gears.Index, a []uint32) uint32 { return a[i.X] }
