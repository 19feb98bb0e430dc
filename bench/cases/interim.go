package cases

import (
	_ "embed"

	"github.com/gogears/gogears/gears"
)

//go:embed interim.ptx
var interimSource string

var (
	interim     = gears.PTX("interim.ptx", interimSource)
	twiceKernel = interim.Kernel("twice").PerThread(4)
	copyKernel  = interim.Kernel("copy")
)

func twiceGear(a *gears.Array[int32]) gears.Gear {
	return twiceKernel.With(a.InOut(), gears.Scalar(int64(a.Len())))
}

func copyGear[T int32 | float32](to, from *gears.Array[T]) gears.Gear {
	return copyKernel.With(to.Out(), from.In(), gears.Scalar(int64(to.Len())))
}
