package gravity_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/examples/nbody/gravity"
	"github.com/gogears/gogears/gears"
)

func ExampleStep() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	bodies := gears.FromSlice(rt, []gravity.Body{{Mass: 100}, {At: gravity.Vector{X: 10}, Mass: 1}})
	velocities := gears.NewArray[gravity.Vector](rt, 2)
	gravity.Step(rt, 1, bodies, velocities)
	moved, err := bodies.Take(context.Background())
	fmt.Printf("%.2f %v\n", moved, err)
	// Output: [{{0.01 0.00 0.00} 100.00} {{9.00 0.00 0.00} 1.00}] <nil>
}
