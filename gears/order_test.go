package gears_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

func TestSpawnOrderIsTheMeaning(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		// Long enough for workers to change between linking and express runs, with
		// gears that interrupt those: slow ones, parents, and reads from outside.
		const cells, steps = 7, 100_000
		all, want := values(rt, cells), []int{0, 1, 2, 3, 4, 5, 6}
		for i := range steps {
			to, from := i%cells, i*i/3%cells
			want[to] = want[to]*31 + want[from] + i
			step := gears.Func("step", func(c *gears.Context) error {
				if i%9973 == 0 {
					time.Sleep(200 * time.Microsecond)
				}
				*all[to].Write(c) = all[to].Read(c)*31 + all[from].Read(c) + i
				return nil
			}, all[to].InOut(), all[from].In())
			if i%4999 == 0 {
				child := step
				step = gears.Func("parent", func(c *gears.Context) error { c.Go(child); return nil }, all[to].InOut(), all[from].In())
			}
			if rt.Go(step); i%20011 == 0 {
				wantValue(t, ctx, all[to], want[to])
			}
		}
		must(t, rt.Wait(ctx))
		for i, v := range all {
			wantValue(t, ctx, v, want[i])
		}
		if got := rt.Stats().Gears; got != steps+steps/4999+1 {
			t.Fatalf("%d gears ran", got)
		}
	})
}

func TestAFailureAmongTinyGearsIsContained(t *testing.T) {
	for name, misbehave := range map[string]func() error{
		"error":  func() error { return errPlanted },
		"panic":  func() error { panic(errPlanted) },
		"goexit": func() error { runtime.Goexit(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			rt, ctx := start(t)
			good, bad := gears.NewValue(rt, 0), gears.NewValue(rt, 0)
			const rounds, run = 20, 3000
			for range rounds {
				rt.Go(set(bad, 0))
				for range run {
					rt.Go(add(good, 1))
				}
				rt.Go(gears.Func("misbehave", func(*gears.Context) error { return misbehave() }, bad.InOut()))
				rt.Go(add(bad, 1))
			}
			if rt.Wait(ctx) == nil {
				t.Fatal("Wait reported nothing")
			}
			wantValue(t, ctx, good, rounds*run)
			if s := rt.Stats(); s.Failed != rounds || s.Skipped != rounds {
				t.Fatalf("%d failed and %d were skipped, want %d of each", s.Failed, s.Skipped, rounds)
			}
		})
	}
}

func TestReadersOverlap(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(4))
	v := gears.NewValue(rt, 0)
	gates := []gate{newGate(), newGate(), newGate(), newGate()}
	for _, g := range gates {
		rt.Go(g.gear(v.In()))
	}
	for _, g := range gates {
		<-g.entered
	}
	for _, g := range gates {
		g.open()
	}
	must(t, rt.Wait(ctx))
}

func TestAWriterWaitsForEarlierReaders(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(4))
	v, seen := gears.NewValue(rt, 1), gears.NewValue(rt, 0)
	g := newGate()
	rt.Go(g.gear(seen.InOut()))
	rt.Go(assign(seen, v))
	rt.Go(set(v, 2)) // it has no input, but must not start
	<-g.entered
	time.Sleep(10 * time.Millisecond)
	g.open()
	wantValue(t, ctx, seen, 1)
	wantValue(t, ctx, v, 2)
}

func TestAfterOrdersWithoutData(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		var turn atomic.Int32
		step := func(i int32) gears.Gear {
			return gears.Func("step", func(*gears.Context) error {
				if !turn.CompareAndSwap(i, i+1) {
					return errPlanted
				}
				return nil
			})
		}
		chain := func(o gears.Owner, from int32) (last gears.Task) {
			for i := from; i < from+500; i++ {
				last = gears.Go(o, step(i).After(last))
			}
			return last
		}
		last := chain(rt, 0)
		rt.Go(gears.Func("parent", func(c *gears.Context) error { chain(c, 500); return nil }).After(last))
		must(t, rt.Wait(ctx))
		if turn.Load() != 1000 {
			t.Fatalf("%d steps ran", turn.Load())
		}
	})
}

func TestAfterFindsAGearSpawnedLongAgo(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	g, v := newGate(), gears.NewValue(rt, 0)
	old := rt.Go(g.gear())
	for range 50_000 {
		rt.Go(add(v, 1))
	}
	var early atomic.Bool
	early.Store(true)
	rt.Go(gears.Func("late", func(*gears.Context) error {
		if early.Load() {
			return errPlanted
		}
		return nil
	}).After(old))
	wantValue(t, ctx, v, 50_000)
	time.Sleep(5 * time.Millisecond)
	early.Store(false)
	g.open()
	must(t, rt.Wait(ctx))
}

func TestManyGoroutinesSpawn(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		total := gears.NewValue(rt, 0)
		var spawners sync.WaitGroup
		for range 64 {
			spawners.Go(func() {
				own := gears.NewValue(rt, 0)
				for range 400 {
					rt.Go(add(own, 1))
					rt.Go(add(total, 1))
				}
				if got, err := own.Take(ctx); got != 400 || err != nil {
					t.Errorf("got %d, %v", got, err)
				}
			})
		}
		spawners.Wait()
		wantValue(t, ctx, total, 64*400)
	})
}

func TestABlockedGearHoldsUpNoOther(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	v := gears.NewValue(rt, 0)
	for range 20 {
		g, ran := newGate(), make(chan struct{})
		for range 3000 {
			rt.Go(add(v, 1))
		}
		rt.Go(g.gear())
		rt.Go(gears.Func("next", func(*gears.Context) error { close(ran); return nil }))
		select {
		case <-ran: // with no Wait to prompt it
		case <-ctx.Done():
			t.Fatal("the gear behind a blocked one did not start")
		}
		g.open()
		must(t, rt.Wait(ctx))
	}
}

func TestOneDataGearPassedTwice(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 21)
	rt.Go(gears.Func("double", func(c *gears.Context) error {
		*v.Write(c) = 2 * v.Read(c)
		return nil
	}, v.In(), v.Out(), v.In()))
	wantValue(t, ctx, v, 42)
}

func TestAGearWithVeryManyArguments(t *testing.T) {
	rt, ctx := start(t)
	all, sum := values(rt, 5000), gears.NewValue(rt, 0)
	args := []gears.Arg{sum.Out()}
	for _, v := range all {
		rt.Go(add(v, 1))
		args = append(args, v.In(), v.In())
	}
	rt.Go(gears.Func("sum", func(c *gears.Context) error {
		for _, v := range all {
			c.Go(gears.Func("term", func(c *gears.Context) error { *sum.Write(c) += v.Read(c); return nil }, sum.InOut(), v.In()))
		}
		return nil
	}, args...))
	wantValue(t, ctx, sum, 5000*5001/2)
}
