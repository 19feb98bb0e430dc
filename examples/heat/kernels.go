package main

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// relax gives a cell the mean of its neighbours. The halo has one more cell than the
// tile on every side.
//
//gears:kernel
func relax(i gears.Index, halo, tile gears.Grid[float32]) {
	x, y := i.X+1, i.Y+1
	tile.Set(i.X, i.Y, (halo.At(x-1, y)+halo.At(x+1, y)+halo.At(x, y-1)+halo.At(x, y+1))/4)
}

// warming is how much any cell has gained at most.
//
//gears:kernel
//gears:reduce gears.Max
func warming(i gears.Index, before, after gears.Grid[float32]) float32 {
	return after.At(i.X, i.Y) - before.At(i.X, i.Y)
}
