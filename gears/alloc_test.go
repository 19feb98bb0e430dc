//go:build !race && !purego

package gears_test

import (
	"testing"

	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
)

// wantNoAllocations first gives the runtime's pools time to fill. The race detector
// makes sync.Pool drop things, so this cannot hold under it.
func wantNoAllocations(t *testing.T, round func()) (rounds int) {
	t.Helper()
	var allocations float64
	for range 10 {
		allocations = testing.AllocsPerRun(499, round)
		if rounds += 500; allocations == 0 {
			return rounds
		}
	}
	t.Fatalf("%v allocations a round", allocations)
	return rounds
}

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
	if rounds := wantNoAllocations(t, round); buffer[0] != 2*rounds {
		t.Fatalf("a total of %d after %d rounds", buffer[0], rounds)
	}
}

//go:noinline
func spawnThrough(o gears.Owner, body func(*gears.Context) error, v *gears.Value[int], x, y *gears.Array[float32]) {
	gears.Go(o, gears.Func("plain", body, v.InOut()))
	gears.Go(o, gears.Func("iterated", body, v.InOut()).Iterate(1))
	gears.Go(o, kernels.SaxpyGear(2, x, y).Iterate(y.Len()).On(gears.CPU))
}

func TestSpawningThroughAnOwnerAllocatesNothing(t *testing.T) {
	rt, ctx := start(t)
	v, x, y := gears.NewValue(rt, 0), gears.FromSlice(rt, []float32{1}), gears.NewArray[float32](rt, 1)
	body := func(c *gears.Context) error { *v.Write(c)++; return nil }
	parent := gears.Func("parent", func(c *gears.Context) error {
		spawnThrough(c, body, v, x, y)
		return nil
	}, v.InOut(), x.In(), y.InOut())
	rounds := wantNoAllocations(t, func() {
		spawnThrough(rt, body, v, x, y)
		rt.Go(parent)
		must(t, rt.Wait(ctx))
	})
	wantValue(t, ctx, v, 4*rounds)
	if got, err := y.Get(ctx); err != nil || got[0] != float32(4*rounds) {
		t.Fatalf("got %v, %v after %d rounds", got, err, rounds)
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
	wantValue(t, ctx, v, 6*wantNoAllocations(t, round))
}
