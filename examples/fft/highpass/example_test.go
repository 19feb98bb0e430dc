package highpass_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/gears"
)

// A low cutoff takes away only the mean.
func ExampleFilter() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	filter, err := highpass.New(rt, 2, 2, 0.1, gears.Anywhere)
	if err != nil {
		log.Panic(err)
	}
	out := gears.NewArray[float32](rt, 2, 2)
	if err := filter.Apply(gears.FromSlice(rt, []float32{1, 3, 5, 7}, 2, 2), out); err != nil {
		log.Panic(err)
	}
	fmt.Println(out.Take(context.Background()))
	// Output: [-3 -1 1 3] <nil>
}
