package corpus

import "github.com/gogears/gogears/gears"

// Outside phases all is uniform, which vector code computes with other instructions.

//gears:kernel T=int8,uint16,int32,uint32,int64,uint64
func uniformIntegers[T integer](b gears.Block, in [][2]T, out [][20]T, n int) {
	integers(gears.Index{X: b.X}, in, out, n)
}

//gears:kernel
func uniformBits(b gears.Block, in [][2]uint64, out [][24]uint64, n int) {
	bitFunctions(gears.Index{X: b.X}, in, out, n)
}

//gears:kernel
func uniformFloats(b gears.Block, in [][3]float32, out [][20]float32, n int) {
	floats(gears.Index{X: b.X}, in, out, n)
}

//gears:kernel T=uint64,float64
func uniformConvert[T uint64 | float64](b gears.Block, in []T, out []converted, n int) {
	convert(gears.Index{X: b.X}, in, out, n)
}

// uniformCarried passes uniform floats round a loop, and into gangs of two sizes.
//
//gears:kernel
func uniformCarried(b gears.Block, in, out []float64, n int) {
	x, y := in[b.X], float32(1)
	for range n & 3 {
		for t := range b.Threads(70) {
			out[70*b.X+t] -= x
		}
		x, y = float64(y)-x, float32(x)
	}
}
