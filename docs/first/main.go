// First is the README's program.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

//go:generate go tool gearsc

//gears:kernel
func twice(i gears.Index, a []int32) { a[i.X] *= 2 }

func main() {
	rt, err := gears.New(cudaworker.IfPresent()) // every core, and the GPU if there is one
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	a := gears.FromSlice(rt, []int32{1, 2, 3})
	rt.Go(twiceGear(a).Iterate(a.Len())) // a typed stub, written by go generate
	rt.Go(twiceGear(a).Iterate(a.Len())) // runs after the first; a stays where it is
	fmt.Println(a.Take(context.Background()))
}
