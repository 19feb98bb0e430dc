// Package gears runs programs made of code gears over data gears, on every core
// and on a GPU.
//
// A data gear is an [Array] or a [Value]. A [Gear] is code together with the
// data gears that it reads and writes. Spawn gears with Go, and the runtime runs
// them in parallel, on whichever worker suits, moving data as needed. The result
// is always that of running them one at a time in the order spawned.
//
//	rt, err := gears.New()
//	...
//	defer rt.Close()
//
//	a := gears.FromSlice(rt, values)
//	rt.Go(gears.Func("twice", func(c *gears.Context) error {
//		xs := a.Write(c)
//		for i := range c.Indices() {
//			xs[i.X] *= 2
//		}
//		return nil
//	}, a.InOut()).Iterate(a.Len()))
//	return a.Take(ctx)
//
// A [Func] runs on the CPU. A function marked //gears:kernel runs on vector
// instructions and on a GPU as well: command gearsc compiles it, and writes a
// stub that returns its Gear. Package cudaworker adds the GPU, gmath has math
// for kernels, and gearstest tries a program under many schedules.
//
// Constructors and Go return no error. A mistake fails the data gears concerned,
// as a failing gear does, and comes out of the next wait for them and out of
// [Scope.Wait].
//
// Everything here is safe to call from many goroutines, except a [Context] and
// the Named methods.
package gears
