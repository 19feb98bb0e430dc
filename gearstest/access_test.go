package gearstest_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestAWriteToAnInput(t *testing.T) {
	finds(t, `writes to its input…gear "sort"…changes element 0 of data gear "a" ([]int32) from 0 to 3`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("sort", func(c *gears.Context) { slices.Reverse(a.Read(c)) }, a.In())
	}))
	finds(t, `changes element (1, 0) of the 2x2 tile at (1, 1)`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		tile := gears.NewArray[int32](rt, 4, 4).Tile(1, 1, 3, 3)
		rt.Go(do("smudge", func(c *gears.Context) { tile.ReadGrid(c).Set(1, 0, 9) }, tile.In()))
		return 0, rt.Wait(ctx)
	})
	finds(t, `changes ["k"][1] in the value of data gear "index"…from 2 to 3`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		index := gears.NewValue(rt, map[string][]int{"k": {1, 2}}).Named("index")
		rt.Go(do("bump", func(c *gears.Context) { index.Read(c)["k"][1]++ }, index.In()))
		return 0, rt.Wait(ctx)
	})
	finds(t, `writes to its input…(kernels.cu:7) writes element…of data gear "a"`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("add").With(a.In(), a.In(), gears.Scalar[int32](1), gears.Scalar(4)).Iterate(4)
	}))
}

func TestAReadOfAnOutputNeverWritten(t *testing.T) {
	const title = "an output is read where it was never written"
	short := func(c *gears.Context, a *gears.Array[int32]) {
		for i := range a.Len() - 1 {
			a.Write(c)[i] = int32(i)
		}
	}
	finds(t, title+`…gear "short" (…) never writes element 3 of data gear "a"`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("short", func(c *gears.Context) { short(c, a) }, a.Out())
	}))
	finds(t, title+`…gear "bump" (…) finds rubbish in data gear "a"`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("bump", func(c *gears.Context) {
			for i := range a.Write(c) {
				a.Write(c)[i]++
			}
		}, a.Out())
	}))
	finds(t, title+`…never writes element 3 of data gear "reused"`, func(ctx context.Context, rt *gears.Runtime) (int32, error) {
		a, sum := gears.EmptyArray[int32](rt, 4).Named("reused"), gears.NewValue[int32](rt, 0)
		rt.Go(do("fill", func(c *gears.Context) { copy(a.Write(c), upTo(4)) }, a.Out()))
		rt.Go(do("short", func(c *gears.Context) { short(c, a) }, a.Out()))
		rt.Go(do("sum", func(c *gears.Context) {
			for _, x := range a.Read(c) {
				*sum.Write(c) += x
			}
		}, a.In(), sum.InOut()))
		return sum.Get(ctx)
	})
	finds(t, title+`…never writes data gear (string)`, func(ctx context.Context, rt *gears.Runtime) (string, error) {
		v := gears.NewValue(rt, "old")
		rt.Go(do("forget", func(*gears.Context) {}, v.Out()))
		return v.Get(ctx)
	})
	finds(t, title+`…never writes element 2 and 1 more of data gear "a"…on the GPU`, onArray(4, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return module.Kernel("add").With(a.Out(), gears.NewArray[int32](rt, 4).In(), gears.Scalar[int32](1), gears.Scalar(2)).Iterate(4)
	}))
}

func TestOutputsThatAreUsedRightly(t *testing.T) {
	got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		scratch, out := gears.FromSlice(rt, upTo(8)), gears.NewArray[int32](rt, 4)
		// The rest of scratch is never read.
		rt.Go(do("half", func(c *gears.Context) { copy(scratch.Write(c), []int32{5, 6}) }, scratch.Out()))
		// A new array holds zeros, also beside a view that has been written.
		for _, half := range []*gears.Array[int32]{out.Range(0, 2), out.Range(2, 4)} {
			rt.Go(do("add up", func(c *gears.Context) {
				half.Write(c)[0] += scratch.Read(c)[0]
				half.Write(c)[1] += 1
				half.Write(c)[1] -= 1
			}, scratch.In(), half.Out()).On(gears.CPU))
			rt.Go(do("overwrite", func(c *gears.Context) { half.Write(c)[1] = 0 }, half.InOut()))
		}
		return out.Take(ctx)
	})
	if !slices.Equal(got, []int32{5, 0, 5, 0}) {
		t.Error(got)
	}
}

func TestAFirstWriterMayLeaveZeros(t *testing.T) {
	mark := func(a *gears.Array[int32]) gears.Gear {
		return do("mark", func(c *gears.Context) { a.Write(c)[1]++ }, a.Out())
	}
	for name, first := range map[string]func(*gears.Array[int32]) gears.Gear{
		"func": mark,
		"child": func(a *gears.Array[int32]) gears.Gear {
			return do("parent", func(c *gears.Context) { c.Go(mark(a)) }, a.Out())
		},
		"view": func(a *gears.Array[int32]) gears.Gear {
			return do("parent", func(c *gears.Context) { c.Go(mark(a.Range(0, 2))) }, a.Out())
		},
	} {
		for _, create := range []func(gears.Owner, ...int) *gears.Array[int32]{gears.NewArray[int32], gears.EmptyArray[int32]} {
			got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
				a := create(rt, 3)
				rt.Go(first(a))
				return a.Take(ctx)
			}, gearstest.Runs(10))
			if !slices.Equal(got, []int32{0, 1, 0}) {
				t.Error(name, got)
			}
		}
	}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a := gears.NewArray[int32](rt, 4)
		rt.Go(module.Kernel("add").With(a.Out(), gears.NewArray[int32](rt, 4).In(), gears.Scalar[int32](1), gears.Scalar(2)).Iterate(4))
		return a.Take(ctx)
	}, gearstest.Runs(10))
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		out := gears.EmptyValue[int](rt)
		rt.Go(do("parent", func(c *gears.Context) {
			count := gears.EmptyValue[int](c)
			c.Go(do("count", func(c *gears.Context) { *count.Write(c)++ }, count.Out()))
			c.Goto(do("add", func(c *gears.Context) { *out.Write(c) += count.Read(c) }, count.In(), out.Out()))
		}, out.Out()))
		return out.Get(ctx)
	}, gearstest.Runs(10))
}

func TestIndicesOfAFuncThatShareAnElement(t *testing.T) {
	finds(t, `two indices write one element…index 0 and index 1 both write element 0 of data gear "a"`, onArray(100, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("halve", func(c *gears.Context) {
			for i := range c.Indices() {
				a.Write(c)[i.X/2] = int32(i.X + 1)
			}
		}, a.InOut()).Iterate(100)
	}))
	finds(t, `two indices write one element…index 0 and index 1 both write element 0`, onArray(4, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("ignore the chunk", func(c *gears.Context) { copy(a.Write(c), []int32{7, 7, 7, 7}) }, a.InOut()).Iterate(4)
	}))
	finds(t, `depends on the order of indices…its indices go backwards`, onArray(8, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("shift", func(c *gears.Context) {
			for i := range c.Indices() {
				a.Write(c)[i.X] = a.Read(c)[i.X+1]
			}
		}, a.InOut()).Iterate(7)
	}))
	counted := onArray(1, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("count", func(c *gears.Context) {
			for range c.Indices() {
				gears.AtomicAdd(&a.Write(c)[0], 1)
			}
		}, a.InOut()).Iterate(3, 2)
	})
	finds(t, `index (0, 0) and index (1, 0)…Synchronized("count")`, counted)
	if got := gearstest.Check(t, counted, gearstest.Synchronized("count")); got[0] != 6 {
		t.Error(got)
	}
}

func TestAnInputMayHaveALockOfItsOwn(t *testing.T) {
	type cache struct {
		sync.Mutex
		hits int
	}
	got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (*cache, error) {
		shared := new(cache)
		v := gears.NewValue(rt, shared)
		for range 2 {
			rt.Go(do("hit", func(c *gears.Context) {
				v.Read(c).Lock()
				defer v.Read(c).Unlock()
				v.Read(c).hits++
			}, v.In()))
		}
		return shared, rt.Wait(ctx)
	})
	if got.hits != 2 {
		t.Error(got.hits)
	}
}

func TestResidencyMistakes(t *testing.T) {
	finds(t, `depends on where gears run…result[0] is 0, but 1…gear "add" (…) on the GPU`, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		values := upTo(4)
		rt.Go(add(gears.FromSlice(rt, values), gears.FromSlice(rt, upTo(4)), 1, 1))
		return values, rt.Wait(ctx) // with no Take
	})
	finds(t, `behind the runtime's back…element 2 of data gear "in" ([]int32) is 9 on the host, but 2 on the GPU`, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		values := upTo(4)
		in, out := gears.FromSlice(rt, values).Named("in"), gears.NewArray[int32](rt, 4)
		rt.Go(add(out, in, 1, 1))
		waited := rt.Wait(ctx)
		values[2] = 9
		rt.Go(add(out, in, 1, 1))
		got, err := out.Take(ctx)
		return got, errors.Join(waited, err)
	})
}

// The host's stale copy takes over when a body asks for its output, and that is no store.
func TestAFuncMayOverwriteWhatTheGPUHolds(t *testing.T) {
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a := gears.FromSlice(rt, upTo(4))
		rt.Go(add(a, gears.FromSlice(rt, upTo(4)), 5, 5).On(gears.GPU))
		rt.Go(do("refill", func(c *gears.Context) {
			for i := range c.Indices() {
				a.Write(c)[i.X] = 100
			}
		}, a.Out()).Iterate(4))
		return a.Take(ctx)
	}, gearstest.Runs(10))
}
