package option_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/gears"
)

func ExamplePrice() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	one := func(v float32) *gears.Array[float32] { return gears.FromSlice(rt, []float32{v}) }
	call, put := one(0), one(0)
	rt.Go(option.Price(option.Market{Rate: 0.05, Volatility: 0.2}, one(100), one(100), one(1), call, put))
	price, err := call.Take(context.Background())
	fmt.Printf("%.2f %v\n", price, err)
	// Output: [10.45] <nil>
}
