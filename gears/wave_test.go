package gears_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

// stir takes some hundreds of nanoseconds, which is what workers run in waves.
func stir(v int) int {
	for range 200 {
		v = v*0x1e3779b9 + 1
	}
	return v
}

// Wide rows of small gears, with all that can break a wave sprinkled among them.
func TestSmallGearsKeepSpawnOrder(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		const width, steps = 61, 60_000
		random := rand.New(rand.NewPCG(1, 2))
		all, want := values(rt, 2*width), make([]int, 2*width)
		for i := range want {
			want[i] = i
		}
		failures, parents := 0, 0
		for i := range steps {
			row, x := i/width%2, i%width
			to, left, right := row*width+x, (1-row)*width+max(x-1, 0), (1-row)*width+min(x+1, width-1)
			want[to] = stir(want[to] + 3*want[left] + 5*want[right])
			args := []gears.Arg{all[to].In(), all[left].In(), all[right].In(), all[to].Out()}
			event := random.IntN(10_000)
			step := gears.Func("step", func(c *gears.Context) error {
				if event == 0 {
					time.Sleep(200 * time.Microsecond)
				}
				*all[to].Write(c) = stir(all[to].Read(c) + 3*all[left].Read(c) + 5*all[right].Read(c))
				return nil
			}, args...)
			switch child := step; event {
			case 1:
				parents++
				step = gears.Func("parent", func(c *gears.Context) error { c.Go(child); return nil }, args...)
			case 2, 3, 4:
				failures++
				bad := gears.NewValue(rt, 0)
				rt.Go(gears.Func("misbehave", misbehaviours[event-2], bad.Out()))
				rt.Go(add(bad, 1))
			}
			if rt.Go(step); event == 5 {
				wantValue(t, ctx, all[to], want[to])
			}
		}
		wantErr(t, rt.Wait(ctx), errPlanted)
		for i, v := range all {
			wantValue(t, ctx, v, want[i])
		}
		if s := rt.Stats(); int(s.Gears) != steps+parents+failures || int(s.Failed) != failures || int(s.Skipped) != failures {
			t.Fatalf("%+v, with %d parents and %d failures", s, parents, failures)
		}
	})
}

var misbehaviours = []func(*gears.Context) error{
	func(*gears.Context) error { return errPlanted },
	func(*gears.Context) error { panic(errPlanted) },
	func(*gears.Context) error { runtime.Goexit(); return nil },
}

func TestABlockedGearAmongSmallOnesHoldsUpNoOther(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(3))
	all := values(rt, 64)
	for range 5 {
		g, ran := newGate(), make(chan struct{})
		for i := range 12_000 {
			v := all[i%len(all)]
			rt.Go(gears.Func("stir", func(c *gears.Context) error { *v.Write(c) = stir(v.Read(c)); return nil }, v.InOut()))
			if i == 11_000 {
				rt.Go(g.gear())
			}
		}
		rt.Go(gears.Func("last", func(*gears.Context) error { close(ran); return nil }, all[0].In()))
		select {
		case <-ran: // with no Wait to prompt it
		case <-ctx.Done():
			t.Fatal("the gears behind a blocked one did not start")
		}
		g.open()
		must(t, rt.Wait(ctx))
	}
}
