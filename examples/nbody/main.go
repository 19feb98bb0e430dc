// Command nbody lets a disc of stars move under its own gravity.
package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/nbody/gravity"
	"github.com/gogears/gogears/gears"
)

const dt = 1.0 / 256

func main() { cli.Main("nbody", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	n := cmd.Count(8192, "the number of bodies")
	steps := cmd.Flags.Uint("steps", 100, "the `number` of steps")
	rt, err := cmd.Start()
	if err != nil {
		return err
	}

	cmd.Measure(func(ended int64) float64 { return float64(ended) / float64(2**steps) })
	places, speeds := gravity.Disc(*n)
	before := spin(places, speeds)
	start := time.Now()
	bodies, velocities := gears.FromSlice(rt, places), gears.FromSlice(rt, speeds)
	for range *steps {
		gravity.Step(rt, dt, bodies, velocities)
	}
	if places, err = bodies.Take(ctx); err != nil {
		return err
	}
	if speeds, err = velocities.Take(ctx); err != nil {
		return err
	}
	elapsed := time.Since(start)

	// The method conserves angular momentum, but for rounding.
	after := spin(places, speeds)
	if !(math.Abs(after-before) <= 1e-5+1e-7*float64(*steps)) {
		return fmt.Errorf("the angular momentum went from %g to %g", before, after)
	}
	fmt.Fprintf(cmd.Stdout, "%d bodies kept their angular momentum of %.4f for %d steps\n", *n, after, *steps)
	cmd.Report(cmd.Stdout, rt, elapsed)
	return nil
}

// spin is the angular momentum about the z axis.
func spin(bodies []gravity.Body, velocities []gravity.Vector) (sum float64) {
	for i, b := range bodies {
		sum += float64(b.Mass * (b.At.X*velocities[i].Y - b.At.Y*velocities[i].X))
	}
	return sum
}
