package gmath_test

import (
	"fmt"

	"github.com/gogears/gogears/gears/gmath"
)

// The functions work in the width of their argument, inside a kernel or outside.
func Example() {
	fmt.Println(gmath.Sqrt(float32(2)), gmath.Sqrt(2.0))
	// Output: 1.4142135 1.4142135623730951
}

func ExampleFMA() {
	x := float32(1 + 1.0/4096)
	fmt.Println(float32(x*x)-1 == gmath.FMA(x, x, -1))
	// Output: false
}

// In a kernel the stream would be the index, so that the order of indices does not matter.
func ExampleRandom() {
	const seed, streams = 1, 100_000
	inside := 0
	for stream := range uint64(streams) {
		if u := gmath.Random(seed, stream, 0).Uniform64(); gmath.Hypot(u[0], u[1]) < 1 {
			inside++
		}
	}
	fmt.Printf("π is about %.1f\n", 4*float64(inside)/streams)
	// Output: π is about 3.1
}
