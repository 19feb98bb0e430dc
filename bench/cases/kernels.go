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

//gears:kernel
func mandelbrot(i gears.Index, counts gears.Grid[int32], pixel float32) {
	counts.Set(i.X, i.Y, escape(i.X, i.Y, pixel))
}

// escape counts the steps, up to 256, that a pixel's orbit stays near zero. The conversions keep
// plain Go from fusing, so that both sides count the same.
func escape(x, y int, pixel float32) (steps int32) {
	cr, ci := float32(float32(x)*pixel)-2.25, float32(float32(y)*pixel)-1.5
	var re, im float32
	for ; steps < 256; steps++ {
		re2, im2 := float32(re*re), float32(im*im)
		if re2+im2 > 4 {
			break
		}
		re, im = re2-im2+cr, float32((re+re)*im)+ci
	}
	return steps
}
