package main

import (
	_ "embed"

	"github.com/gogears/gogears/gears"
)

//go:embed twice.ptx
var source string

var kernel = gears.PTX("twice.ptx", source).Kernel("twice").PerThread(4)

func twiceGear(a *gears.Array[int32]) gears.Gear {
	return gears.Func("twice", func(c *gears.Context) error {
		lo, hi := c.Chunk()
		values := a.Write(c)
		for x := lo.X; x < hi.X; x++ {
			twice(gears.Index{X: x}, values)
		}
		return nil
	}, a.InOut(), gears.Scalar(int64(a.Len()))).GPU(kernel)
}
