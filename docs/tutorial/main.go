// Command tutorial is the program that docs/tutorial.md builds up.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	rt, err := gears.New(cudaworker.IfPresent(), gears.WithPreferred(gears.GPU))
	if err != nil {
		return err
	}
	defer rt.Close()

	const n = 1 << 20
	points := gears.NewArray[float64](rt, n)
	rt.Go(gears.Func("spread", func(c *gears.Context) error {
		xs := points.Write(c)
		for i := range c.Indices() {
			xs[i.X] = (float64(i.X) + 0.5) / n
		}
		return nil
	}, points.Out()).Iterate(n))

	heights := gears.NewArray[float64](rt, n)
	rt.Go(curveGear(points, heights).Iterate(n))

	area := gears.NewValue(rt, 0.0)
	rt.Go(stripsGear(heights, 1.0/n, area).Iterate(n))
	pi, err := area.Get(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%.10f\n", pi)

	name, err := rt.GPU()
	stats := rt.Stats()
	log.Println(name, err)
	log.Println(stats.Launches, "launches,", stats.UploadBytes, "bytes up,", stats.DownloadBytes, "down")
	return nil
}
