package cudaworker_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

// source is PTX, embedded with go:embed.
var offsetKernel = gears.PTX("kernels.ptx", source).Kernel("add")

func offset(to, from *gears.Array[int32], k int32) gears.Gear {
	cpu := func(c *gears.Context) error {
		src, dst := from.Read(c), to.Write(c)
		for i := range c.Indices() {
			dst[i.X] = src[i.X] + k
		}
		return nil
	}
	return gears.Func("offset", cpu, to.Out(), from.In(), gears.Scalar(k), gears.Scalar(to.Len())).
		GPU(offsetKernel).
		Iterate(to.Len())
}

func Example() {
	rt, err := gears.New(cudaworker.IfPresent(), gears.WithPreferred(gears.GPU))
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	a, b := gears.FromSlice(rt, []int32{1, 2, 3}), gears.NewArray[int32](rt, 3)
	rt.Go(offset(b, a, 10))  // uploads a
	rt.Go(offset(a, b, 100)) // moves nothing
	fmt.Println(a.Take(context.Background()))
	// Output: [111 112 113] <nil>
}

func ExampleMemoryLimit() {
	rt, err := gears.New(cudaworker.IfPresent(cudaworker.MemoryLimit(1<<20)), gears.WithPreferred(gears.GPU))
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	var tiles []*gears.Array[int32]
	for k := range int32(16) { // 4 MiB in all
		tile := gears.NewArray[int32](rt, 1<<16)
		rt.Go(offset(tile, tile, k))
		tiles = append(tiles, tile)
	}
	values, err := tiles[5].Take(context.Background())
	fmt.Println(values[:3], err)
	// Output: [5 5 5] <nil>
}
