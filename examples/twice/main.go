// Twice doubles a[i] = i, on every core or on a GPU.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
)

//go:generate go tool gearsc

//gears:kernel
func twice(i gears.Index, a []int32) { a[i.X] *= 2 }

func main() { cli.Main("twice", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	n := cmd.Count(1<<24, "double `N` numbers")
	rt, err := cmd.Start() // gears.New as the flags ask, and Close when run returns
	if err != nil {
		return err
	}

	values := make([]int32, *n)
	for i := range values {
		values[i] = int32(i)
	}

	start := time.Now()
	a := gears.FromSlice(rt, values)
	rt.Go(twiceGear(a).Iterate(a.Len()).On(cmd.Device))
	if values, err = a.Take(ctx); err != nil {
		return err
	}
	cmd.Report(cmd.Stdout, rt, time.Since(start))

	for i, v := range values {
		if v != 2*int32(i) {
			return fmt.Errorf("a[%d] is %d, not %d", i, v, 2*int32(i))
		}
	}
	fmt.Fprintf(cmd.Stdout, "ok        %d numbers doubled\n", len(values))
	return nil
}
