package kernels_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
)

func start() (*gears.Runtime, context.Context) {
	rt, err := gears.New(cudaworker.IfPresent())
	if err != nil {
		log.Fatal(err)
	}
	return rt, context.Background()
}

func ExampleSaxpyGear() {
	rt, ctx := start()
	defer rt.Close()

	x := gears.FromSlice(rt, []float32{1, 2, 3})
	y := gears.FromSlice(rt, []float32{10, 20, 30})
	rt.Go(kernels.SaxpyGear(2, x, y).Iterate(y.Len()))
	fmt.Println(y.Take(ctx))
	// Output: [12 24 36] <nil>
}

func ExampleAddGear() {
	rt, ctx := start()
	defer rt.Close()

	a := gears.FromSlice(rt, []int32{1, 2, 3, 4, 5, 6}, 3, 2)
	b := gears.FromSlice(rt, []int32{10, 20, 30, 40, 50, 60}, 3, 2)
	sum := gears.NewArray[int32](rt, 3, 2)
	rt.Go(kernels.AddGear(a, b, sum).Iterate(3, 2))
	fmt.Println(sum.Take(ctx))
	// Output: [11 22 33 44 55 66] <nil>
}

func ExampleRowSumsGear() {
	rt, ctx := start()
	defer rt.Close()

	matrix := gears.FromSlice(rt, []float32{1, 2, 3, 4, 5, 6}, 3, 2)
	sums := gears.NewArray[float32](rt, 2)
	rt.Go(kernels.RowSumsGear(matrix, sums).Iterate(2))
	fmt.Println(sums.Take(ctx))
	// Output: [6 15] <nil>
}

func ExampleDotGear() {
	rt, ctx := start()
	defer rt.Close()

	x := gears.FromSlice(rt, []float32{1, 2, 3})
	y := gears.FromSlice(rt, []float32{10, 20, 30})
	total := gears.NewValue[float32](rt, 0)
	rt.Go(kernels.DotGear(x, y, total).Iterate(x.Len()))
	fmt.Println(total.Get(ctx))
	// Output: 140 <nil>
}
