package cudaworker_test

import (
	_ "embed"
	"slices"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

//go:embed testdata/kernels.ptx
var source string

var (
	module        = gears.PTX("kernels.ptx", source)
	addKernel     = module.Kernel("add")
	visitKernel   = module.Kernel("visit")
	reverseKernel = module.Kernel("reverse")
	mixedKernel   = module.Kernel("mixed")
	faultKernel   = module.Kernel("fault")
)

// twins are the module's kernels for the simulated device.
var twins = map[string]simcuda.Kernel{
	"add": func(k *simcuda.Launch) {
		n, addend := min(simcuda.Param[int](k, 3), k.Grid[0]*k.Block[0]), simcuda.Param[int32](k, 2)
		to := simcuda.Write[int32](k, 0, n)
		for i, x := range simcuda.Read[int32](k, 1, n) {
			to[i] = x + addend
		}
	},
	"visit": func(k *simcuda.Launch) {
		side := func(i int) int { return int(simcuda.Param[int32](k, i)) }
		w, h, d := side(1), side(2), side(3)
		visits := simcuda.Write[int32](k, 0, w*h*d)
		for t := range k.Threads() {
			if t[0] < w && t[1] < h && t[2] < d {
				visits[(t[2]*h+t[1])*w+t[0]]++
			}
		}
	},
	"reverse": func(k *simcuda.Launch) {
		n := int(simcuda.Param[int32](k, 1))
		if k.Shared < 4*n {
			k.Fault()
		}
		for tile := range slices.Chunk(simcuda.Write[int32](k, 0, n*k.Grid[0]), n) {
			slices.Reverse(tile)
		}
	},
	"mixed": func(k *simcuda.Launch) {
		simcuda.Write[float64](k, 4, 1)[0] = float64(simcuda.Param[int8](k, 0)) + simcuda.Param[float64](k, 1) +
			float64(simcuda.Param[int16](k, 2)) + float64(simcuda.Param[float32](k, 3))
	},
	"fault": (*simcuda.Launch).Fault,
}

type array = *gears.Array[int32]

// add sets to to from plus k, on either kind of worker.
func add(to, from array, k int32) gears.Gear {
	return gears.Func("add", func(c *gears.Context) error {
		src, dst := from.Read(c), to.Write(c)
		for i := range c.Indices() {
			dst[i.X] = src[i.X] + k
		}
		return nil
	}, to.Out(), from.In(), gears.Scalar(k), gears.Scalar(to.Len())).GPU(addKernel).Iterate(to.Len())
}

// ramp returns from, from+1, ...
func ramp(n int, from int32) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = from + int32(i)
	}
	return values
}
