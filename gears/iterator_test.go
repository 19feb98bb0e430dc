package gears_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

func TestAnIteratorVisitsEachIndexOnce(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		rapid.Check(t, func(t *rapid.T) {
			shape := rapid.SliceOfN(rapid.IntRange(0, 50), 1, 3).Draw(t, "shape")
			a := gears.NewArray[int32](rt, shape...)
			s := a.Shape()
			rt.Go(gears.Func("count", func(c *gears.Context) error {
				visits := a.Write(c)
				for i := range c.Indices() {
					visits[(i.Z*s.Y+i.Y)*s.X+i.X]++
				}
				return nil
			}, a.InOut()).Iterate(shape...))
			visits, err := a.Take(ctx)
			if err != nil || slices.ContainsFunc(visits, func(n int32) bool { return n != 1 }) {
				t.Fatalf("visits %v, error %v", visits, err)
			}
		})
	})
}

func TestAnIteratorUsesEveryWorker(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(4))
	var inside atomic.Int32
	full := make(chan struct{})
	rt.Go(gears.Func("meet", func(*gears.Context) error {
		if inside.Add(1) == 4 {
			close(full)
		}
		select {
		case <-full:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}).Iterate(4))
	must(t, rt.Wait(ctx))
}

func TestAnEarlierGearSizesAnIterator(t *testing.T) {
	rt, ctx := start(t)
	x, y := gears.EmptyValue[int](rt), gears.NewValue(rt, 3)
	var points atomic.Int32
	count := gears.Func("count", func(c *gears.Context) error {
		for range c.Indices() {
			points.Add(1)
		}
		return nil
	}).IterateBy(x, y)
	rt.Go(count)
	rt.Go(set(x, 5))
	must(t, rt.Wait(ctx))
	if points.Load() != 15 {
		t.Fatalf("%d points", points.Load())
	}
	rt.Go(set(x, -1))
	rt.Go(count)
	wantErr(t, rt.Wait(ctx), gears.ErrExtent, `"count"`, "negative")
}

func TestTheLowestFailingIndexIsReported(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		for range 50 {
			rt.Go(gears.Func("picky", func(c *gears.Context) error {
				for i := range c.Indices() {
					if i.X >= 70_000 {
						panic(fmt.Errorf("%w at %d", errPlanted, i.X))
					}
				}
				return nil
			}).Iterate(1 << 20))
			wantErr(t, rt.Wait(ctx), errPlanted, "at 70000")
		}
	})
}

func TestChildrenOfAnIteratorKeepTheOrderOfTheirIndices(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		next := gears.NewValue(rt, 0)
		rt.Go(gears.Func("parent", func(c *gears.Context) error {
			for i := range c.Indices() {
				c.Go(gears.Func("child", func(c *gears.Context) error {
					if next.Read(c) == i.Y*100+i.X {
						*next.Write(c)++
					}
					return nil
				}, next.InOut()))
			}
			return nil
		}, next.InOut()).Iterate(100, 50))
		wantValue(t, ctx, next, 5000)
	})
}

func TestCancellingStopsAnIterator(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	request, cancel := context.WithCancel(ctx)
	s := rt.NewScope(request)
	out := gears.NewValue(rt, 0)
	s.Go(gears.Func("endless", func(*gears.Context) error { return nil }, out.Out()).Iterate(1 << 60))

	// Meanwhile it does not keep the workers to itself.
	other := gears.NewValue(rt, 0)
	rt.Go(add(other, 1))
	wantValue(t, ctx, other, 1)

	cancel()
	wantErr(t, out.Wait(ctx), context.Canceled)
}
