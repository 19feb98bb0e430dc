package cases

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

//gears:kernel
func twice(i gears.Index, a []int32) { a[i.X] *= 2 }

//gears:kernel
func saxpy(i gears.Index, a float32, x, y []float32) { y[i.X] += a * x[i.X] }

// smooth averages the four neighbours; at an edge, the cell stands in for the missing one.
//
//gears:kernel
func smooth(i gears.Index, in, out gears.Grid[float32]) {
	left, right := max(i.X-1, 0), min(i.X+1, in.Width()-1)
	up, down := max(i.Y-1, 0), min(i.Y+1, in.Height()-1)
	out.Set(i.X, i.Y, 0.25*(in.At(left, i.Y)+in.At(right, i.Y)+in.At(i.X, up)+in.At(i.X, down)))
}

// restore resets an array between runs without moving it off the GPU.
//
//gears:kernel T=int32,float32
func restore[T int32 | float32](i gears.Index, a, original []T) { a[i.X] = original[i.X] }
