// Command heat finds the steady temperature of a square plate with two hot edges, by a
// stencil on tiles, and draws it as a PNG.
package main

import (
	"context"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/outfile"
)

// A round has a gear for each tile and step, which mostTiles keeps within memory.
const largestSide, mostTiles = 1 << 15, 64

func main() { cli.Main("heat", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	side := cmd.Count(512, "the cells along a side")
	tileSide := cmd.Flags.Int("tile", 256, "the cells along a side of a tile")
	tolerance := cmd.Flags.Float64("tolerance", 0.0001, "stop when no cell warms by more `degrees` in a step")
	out := cmd.Flags.String("out", "heat.png", "PNG `file` to write")
	switch err := cmd.Parse(); {
	case err != nil:
		return err
	case *side < 1 || *side > largestSide:
		return cli.Usagef("-n is from 1 to %d", largestSide)
	case *tileSide <= (*side-1)/mostTiles:
		return cli.Usagef("-tile is at least %d for this -n", (*side-1)/mostTiles+1)
	case !(*tolerance >= 0):
		return cli.Usagef("-tolerance is 0 or more")
	case *out == "":
		return cli.Usagef("-out needs the name of a file")
	}
	// Solving may take long, so a mistyped folder is found first.
	if _, err := os.Stat(filepath.Dir(*out)); err != nil {
		return err
	}
	rt, err := cmd.Start()
	if err != nil {
		return err
	}

	p := newPlate(rt, *side, min(*tileSide, *side), cmd.Device)
	cmd.Measure(func(int64) float64 { return p.progress(*tolerance) })
	start := time.Now()
	cells, steps, err := p.solve(ctx, rt, float32(*tolerance))
	if err != nil {
		return err
	}
	elapsed := time.Since(start)
	if err := outfile.Write(ctx, *out, cmd.Stdout, func(w io.Writer) error { return png.Encode(w, picture(cells, *side+2)) }); err != nil {
		return err
	}
	fmt.Fprintf(cmd.Stderr, "settled after %d steps on %d tiles\n", steps, len(p.now.tiles))
	cmd.Report(cmd.Stderr, rt, elapsed)
	return nil
}

func (p *plate) solve(ctx context.Context, rt *gears.Runtime, tolerance float32) (cells []float32, steps int, err error) {
	rt.Go(p.settle(tolerance))
	if cells, err = p.now.whole.Take(ctx); err != nil {
		return nil, 0, err
	}
	steps, err = p.steps.Get(ctx)
	return cells, steps, err
}
