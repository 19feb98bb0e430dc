// Package gearstest runs a gear program many times on the real dependency engine, in
// orders and places of its own choosing, and fails the test if any run goes wrong.
//
//	sorted := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
//		a := gears.FromSlice(rt, []int32{3, 1, 2})
//		bitonic.Sort(rt, a)
//		return a.Take(ctx)
//	})
//
// It needs no GPU: it has a simulated one, with a memory of its own, that interprets PTX.
// It finds:
//
//   - a result that depends on the order of gears or of indices, or on where gears run;
//   - a write to an input, and a read of an output that was never written;
//   - two indices that write one element, and a missing barrier;
//   - a CPU body that disagrees with its GPU body;
//   - a deadlock, a leak, and a failure that the program swallows.
//
// A failure is shrunk to the fewest departures from spawn order, and printed in gear names
// with a seed that replays it. docs/testing.md has the details.
package gearstest
