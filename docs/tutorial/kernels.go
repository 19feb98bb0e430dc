package main

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

//gears:kernel
func curve(i gears.Index, xs, ys []float64) {
	x := xs[i.X]
	ys[i.X] = 4 / (1 + x*x)
}

//gears:kernel
//gears:reduce gears.Sum
func strips(i gears.Index, ys []float64, width float64) float64 {
	return ys[i.X] * width
}
