package gears_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/gogears/gogears/gears"
)

func ExampleReduce() {
	rt := newRuntime()
	defer rt.Close()

	longest := gears.NewValue(rt, 0)
	for _, page := range []string{"one two", "three", "four five"} {
		rt.Go(gears.Reduce("measure", longest, gears.Max, func(*gears.Context) (n int, err error) {
			for word := range strings.FieldsSeq(page) {
				n = max(n, len(word))
			}
			return n, nil
		}))
	}
	fmt.Println(longest.Get(context.Background()))
	// Output: 5 <nil>
}

func ExampleGear_Commute() {
	rt := newRuntime()
	defer rt.Close()

	pages := []*gears.Value[string]{gears.EmptyValue[string](rt), gears.NewValue(rt, "to be")}
	index := gears.NewValue(rt, map[string]int{})
	for _, page := range pages {
		rt.Go(gears.Func("index", func(c *gears.Context) error {
			for word := range strings.FieldsSeq(page.Read(c)) {
				(*index.Write(c))[word]++
			}
			return nil
		}, page.In(), index.InOut()).Commute(index))
	}
	_ = pages[0].Set(context.Background(), "or not to be")
	fmt.Println(index.Get(context.Background()))
	// Output: map[be:2 not:1 or:1 to:2] <nil>
}
