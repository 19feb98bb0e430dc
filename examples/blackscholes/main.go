// Command blackscholes prices random European call and put options in float32. It checks all of
// them against float64, and the first few by Monte Carlo simulation.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
)

const (
	bookSeed, pathSeed = 1, 2

	maxSimulated     = 8
	batchesPerOption = 1024
)

func main() { cli.Main("blackscholes", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	n := cmd.Count(1<<20, "how many options to price")
	rt, err := cmd.Start()
	if err != nil {
		return err
	}

	b := randomBook(*n)
	start := time.Now()
	if err := b.price(ctx, rt, cmd.Device); err != nil {
		return err
	}
	elapsed := time.Since(start)
	worst, err := b.checkFormula()
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.Stdout, "priced %d options, each within %.2g of float64\n", *n, worst)
	cmd.Report(cmd.Stdout, rt, elapsed)

	batches, err := b.simulate(ctx, rt, cmd.Device)
	if err != nil {
		return err
	}
	return b.compare(cmd.Stdout, batches)
}

func (b *book) price(ctx context.Context, o gears.Owner, device gears.Device) error {
	spot, strike, years := gears.FromSlice(o, b.spot), gears.FromSlice(o, b.strike), gears.FromSlice(o, b.years)
	call, put := gears.NewArray[float32](o, spot.Len()), gears.NewArray[float32](o, spot.Len())
	gears.Go(o, option.Price(b.market, spot, strike, years, call, put).On(device))

	// Taking an input back moves nothing: the kernel only read it.
	var err error
	take := func(a *gears.Array[float32]) []float32 {
		values, failure := a.Take(ctx)
		err = cmp.Or(err, failure)
		return values
	}
	b.call, b.put, b.spot, b.strike, b.years = take(call), take(put), take(spot), take(strike), take(years)
	return err
}

func (b *book) simulate(ctx context.Context, o gears.Owner, device gears.Device) ([]option.Batch, error) {
	n := min(len(b.spot), maxSimulated)
	wrap := func(values []float32) *gears.Array[float32] { return gears.FromSlice(o, slices.Clone(values[:n])) }
	batches := gears.NewArray[option.Batch](o, batchesPerOption, n)
	gears.Go(o, option.Simulate(b.market, wrap(b.spot), wrap(b.strike), wrap(b.years), batches, pathSeed).On(device))
	return batches.Take(ctx)
}

// compare checks and lists the simulated options.
func (b *book) compare(w io.Writer, batches []option.Batch) error {
	fmt.Fprintf(w, "\n%7s %7s %5s  %8s %17s  %8s %17s\n", "spot", "strike", "years", "call", "simulated", "put", "simulated")
	for i, row := range slices.Collect(slices.Chunk(batches, batchesPerOption)) {
		if err := b.checkSimulation(i, row); err != nil {
			return err
		}
		call, put := option.Estimates(row)
		fmt.Fprintf(w, "%7.2f %7.2f %5.2f  %8.4f %8.4f ± %6.4f  %8.4f %8.4f ± %6.4f\n",
			b.spot[i], b.strike[i], b.years[i], b.call[i], call.Price, call.Error, b.put[i], put.Price, put.Error)
	}
	return nil
}
