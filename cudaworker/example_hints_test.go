package cudaworker_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

func Example_hints() {
	rt, err := gears.New(cudaworker.IfPresent())
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	table, answer := gears.FromSlice(rt, []int32{1, 2, 3}), gears.NewArray[int32](rt, 3)

	rt.Warm(add(answer, table, 0)) // starts the GPU and compiles; runs nothing
	table.Keep(gears.GPU)          // uploads it once, for all requests

	rt.Go(add(answer, table, 10))
	fmt.Println(answer.Take(context.Background()))
	// Output: [11 12 13] <nil>
}

func ExampleGPU() {
	rt, err := gears.New(cudaworker.IfPresent(cudaworker.GPU(0)), cudaworker.IfPresent(cudaworker.GPU(1)))
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	a := gears.FromSlice(rt, []int32{1, 2, 3})
	rt.Go(add(a, a, 1))
	fmt.Println(a.Take(context.Background()))
	// Output: [2 3 4] <nil>
}
