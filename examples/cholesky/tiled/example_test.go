package tiled_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/examples/cholesky/tiled"
	"github.com/gogears/gogears/gears"
)

func ExampleFactor() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	ctx, m := context.Background(), tiled.New(rt, 2, 1)
	a := [2][2]float64{{4, 2}, {2, 10}}
	for at, tile := range m.All() {
		if err := tile.CopyFrom(ctx, []float64{a[at.Y][at.X]}, 0); err != nil {
			log.Panic(err)
		}
	}
	if err := tiled.Factor(rt, m, gears.CPU); err != nil {
		log.Panic(err)
	}
	for _, tile := range m.All() {
		fmt.Println(tile.Take(ctx))
	}
	// Output:
	// [2] <nil>
	// [1] <nil>
	// [3] <nil>
}
