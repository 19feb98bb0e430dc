package gears_test

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
)

func TestRecursionRunsOnAnyNumberOfWorkers(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		v := gears.EmptyValue[int](rt)
		rt.Go(fib(18, v))
		rt.Go(add(v, 1))
		wantValue(t, ctx, v, 2585)
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // only the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func TestAGotoLoopKeepsNothing(t *testing.T) {
	rt, ctx := start(t)
	const turns = 200_000
	v := gears.NewValue(rt, 0)
	var early, late int64
	var turn gears.Gear
	turn = gears.Func("turn", func(c *gears.Context) error {
		switch v.Read(c) {
		case 1000:
			early = liveHeap()
		case turns:
			late = liveHeap()
			return nil
		}
		step := gears.NewValue(c, 1)
		c.Go(gears.Func("step", func(c *gears.Context) error { *v.Write(c) += step.Read(c); return nil }, v.InOut(), step.In()))
		c.Goto(turn)
		return nil
	}, v.InOut())
	rt.Go(turn)
	wantValue(t, ctx, v, turns)
	if late-early > turns {
		t.Fatalf("%d turns kept %d bytes", turns, late-early)
	}
}

func TestDeepNestingUsesNoStack(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	var level gears.Gear
	level = gears.Func("level", func(c *gears.Context) error {
		if *v.Write(c)++; v.Read(c) < 100_000 {
			c.Go(level)
		}
		return nil
	}, v.InOut())
	rt.Go(level)
	wantValue(t, ctx, v, 100_000)
}

func TestAnEndlessGotoLoopStarvesNothing(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	endless, stop := context.WithCancel(ctx)
	s := rt.NewScope(endless)
	var spin gears.Gear
	spin = gears.Func("spin", func(c *gears.Context) error { c.Goto(spin); return nil })
	s.Go(spin)
	v := gears.NewValue(rt, 0)
	rt.Go(fib(12, v))
	wantValue(t, ctx, v, 144)
	stop()
	wantErr(t, s.Wait(ctx), context.Canceled)
}

func TestChildrenOfAFailedBodyNeverStart(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	var created *gears.Value[int]
	rt.Go(gears.Func("parent", func(c *gears.Context) error {
		created = gears.NewValue(c, 0)
		c.Go(set(created, 1))
		c.Goto(set(v, 1))
		return errPlanted
	}, v.Out()))
	wantErr(t, v.Wait(ctx), errPlanted, `"parent"`)
	wantErr(t, created.Wait(ctx), errPlanted)
	if ran := rt.Stats().Gears; ran != 1 {
		t.Fatalf("%d gears ran", ran)
	}
}

func TestAChildFailsItsOutputsAndAContinuationAll(t *testing.T) {
	rt, ctx := start(t)
	a, b := gears.NewValue(rt, 0), gears.NewValue(rt, 0)
	rt.Go(gears.Func("parent", func(c *gears.Context) error {
		c.Go(fail(a.Out()))
		c.Go(set(b, 1))
		return nil
	}, a.Out(), b.Out()))
	wantErr(t, a.Wait(ctx), errPlanted)
	wantValue(t, ctx, b, 1)

	rt.Go(gears.Func("parent", func(c *gears.Context) error { c.Goto(fail()); return nil }, b.Out()))
	wantErr(t, b.Wait(ctx), errPlanted)
}

func TestChildrenMayBeEarlyConsumers(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	parent := func(produce bool) gears.Gear {
		return gears.Func("parent", func(c *gears.Context) error {
			between := gears.EmptyValue[int](c).Named("between")
			c.Go(assign(v, between))
			if produce {
				c.Go(set(between, 5))
				c.Release(between)
			}
			return nil
		}, v.Out())
	}
	rt.Go(parent(false))
	wantErr(t, v.Wait(ctx), gears.ErrDeadlock, `"between"`, `"parent"`)
	rt.Go(parent(true))
	wantValue(t, ctx, v, 5)
}

func TestAGearMayHandOutWhatItCreated(t *testing.T) {
	rt, ctx := start(t)
	handle := gears.EmptyValue[*gears.Array[int]](rt)
	rt.Go(gears.Func("make", func(c *gears.Context) error {
		a := gears.NewArray[int](c, 3)
		*handle.Write(c) = a
		c.Go(gears.Func("fill", func(c *gears.Context) error {
			for i := range c.Indices() {
				a.Write(c)[i.X] = i.X + 1
			}
			return nil
		}, a.Out()).Iterate(3))
		return nil
	}, handle.Out()))
	a, err := handle.Get(ctx)
	must(t, err)
	if got, err := a.Take(ctx); err != nil || !slices.Equal(got, []int{1, 2, 3}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestAContinuationInheritsWhatChildrenCreated(t *testing.T) {
	rt, ctx := start(t)
	length := gears.NewValue(rt, 0)
	parent := func(next func(*gears.Context, gears.Gear)) gears.Gear {
		return gears.Func("parent", func(c *gears.Context) error {
			result := gears.EmptyValue[*gears.Array[int]](c)
			c.Go(gears.Func("child", func(c *gears.Context) error { *result.Write(c) = gears.NewArray[int](c, 7); return nil }, result.Out()))
			next(c, gears.Func("measure", func(c *gears.Context) error {
				*length.Write(c) = len(result.Read(c).Read(c))
				return nil
			}, result.In(), length.Out()))
			return nil
		}, length.Out())
	}
	rt.Go(parent((*gears.Context).Goto))
	wantValue(t, ctx, length, 7)
	// Siblings could not be ordered on data that they do not declare.
	rt.Go(parent(func(c *gears.Context, g gears.Gear) { c.Go(g) }))
	wantErr(t, length.Wait(ctx), gears.ErrUndeclared)
}

func TestEmptyDataThatAGearHandsOutWaitsForItsWriter(t *testing.T) {
	rt, ctx := start(t)
	handle, result := gears.EmptyValue[*gears.Value[int]](rt), gears.NewValue(rt, 0)
	rt.Go(gears.Func("make", func(c *gears.Context) error { *handle.Write(c) = gears.EmptyValue[int](c); return nil }, handle.Out()))
	v, err := handle.Get(ctx)
	must(t, err)
	rt.Go(assign(result, v))
	must(t, v.Set(ctx, 9))
	wantValue(t, ctx, result, 9)
}
