//go:build !race

package gears_test

import (
	"testing"

	"github.com/gogears/gogears/gears"
)

// The race detector makes sync.Pool drop things, so this cannot hold under it.
func TestRefillingSpawningAndReadingAllocateNothing(t *testing.T) {
	rt, ctx := start(t)
	a, v := gears.NewArray[int](rt, 100), gears.NewValue(rt, 0)
	body := func(c *gears.Context) error { a.Write(c)[0] += v.Read(c); return nil }
	buffer := make([]int, 100)
	round := func() {
		must(t, a.CopyFrom(ctx, buffer, 0))
		must(t, v.Set(ctx, 1))
		rt.Go(gears.Func("plain", body, a.InOut(), v.In()))
		rt.Go(gears.Func("iterated", body, a.InOut(), v.In()).Iterate(1).On(gears.CPU))
		must(t, a.CopyTo(ctx, buffer, 0))
	}
	for range 1000 {
		round()
	}
	if allocations := testing.AllocsPerRun(1000, round); allocations > 0 || buffer[0] != 2*2001 {
		t.Fatalf("%v allocations a round, and a total of %d", allocations, buffer[0])
	}
}

func TestAReplayAllocatesNothing(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	recording := gears.Record(func(o gears.Owner, n int) {
		gears.Go(o, add(v, n))
		gears.Go(o, add(v, n).Iterate(1))
	})
	round := func() {
		recording.Replay(rt, 3)
		must(t, rt.Wait(ctx))
	}
	for range 1000 {
		round()
	}
	if allocations := testing.AllocsPerRun(1000, round); allocations > 0 {
		t.Fatalf("%v allocations a round", allocations)
	}
	wantValue(t, ctx, v, 6*2001)
}
