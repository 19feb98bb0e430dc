package nearest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/examples/search/nearest"
	"github.com/gogears/gogears/gears"
)

func Example() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	index, err := nearest.New(rt.Scope, []float32{1, 0, 0, 1, -1, 0}, 2)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(index.Search(context.Background(), []float32{0.6, 0.8}))
	// Output: [{1 0.8} {0 0.6} {2 -0.6}] <nil>
}
