package bitonic_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/gears"
)

// Batches are drawn and checked on the CPU, and sorted on a GPU if there is one. With
// GEARS_TRACE set, this gives the timeline in docs/tracing.md.
func Example_pipeline() {
	rt, err := gears.New(cudaworker.IfPresent(), gears.WithPreferred(gears.GPU), gears.WithCPUs(3))
	if err != nil {
		log.Fatal(err)
	}
	batches := make([]*gears.Array[int32], 3)
	for i := range batches {
		batches[i] = gears.NewArray[int32](rt, 1<<19).Named(fmt.Sprint("batch ", i))
	}
	for round := 0; round < 3 && err == nil; round++ {
		for _, keys := range batches {
			rt.Go(gears.Func("draw", func(c *gears.Context) error {
				out := keys.Write(c)
				for i := range c.Indices() {
					out[i.X] = int32(i.X+round) * 1_103_515_245
				}
				return nil
			}, keys.Out()).Iterate(keys.Len()))
			bitonic.Sort(rt, keys)
			rt.Go(gears.Func("check", func(c *gears.Context) error {
				if !slices.IsSorted(keys.Read(c)) {
					return errors.New("out of order")
				}
				return nil
			}, keys.In()))
		}
		err = rt.Wait(context.Background())
	}
	fmt.Println(errors.Join(err, rt.Close()))
	// Output: <nil>
}
