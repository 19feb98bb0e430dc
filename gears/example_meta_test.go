package gears_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync/atomic"

	"github.com/gogears/gogears/gears"
)

func ExampleMetaGear() {
	var done atomic.Int64
	rt, err := gears.New(gears.WithMetaGear(gears.MetaGear{
		After: func(e *gears.Event) {
			if e.Kind == gears.GearEvent {
				done.Add(1)
			}
		},
	}))
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	for range 10 {
		rt.Go(gears.Func("step", func(*gears.Context) error { return nil }))
	}
	fmt.Println(rt.Wait(context.Background()), done.Load())
	// Output: <nil> 10
}

func ExampleRuntime_WriteTrace() {
	rt, err := gears.New(gears.WithTrace())
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	count := gears.NewValue(rt, 0)
	for _, name := range []string{"read", "parse", "parse", "store"} {
		rt.Go(gears.Func(name, func(c *gears.Context) error { *count.Write(c)++; return nil }, count.InOut()))
	}
	if err := rt.Wait(context.Background()); err != nil {
		log.Print(err)
	}
	var summary strings.Builder
	err = rt.WriteTrace(&summary, gears.TraceSummary)
	_, path, _ := strings.Cut(summary.String(), "through ")
	fmt.Println(err, path)
	// Output:
	// <nil> 4 gears
	//   read → parse ×2 → store
}
