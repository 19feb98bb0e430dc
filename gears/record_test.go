package gears_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/gogears/gogears/gears"
)

type counter = *gears.Value[int]

// mix does not commute, so any change of order shows.
func mix(to, from counter, k int) gears.Gear {
	return gears.Func("mix", func(c *gears.Context) error {
		*to.Write(c) = (to.Read(c)*31 + from.Read(c) + k) % 1_000_003
		return nil
	}, to.InOut(), from.In())
}

func TestAReplayIsSpawningAgain(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		type with struct {
			cells [5]counter
			k     int
		}
		const length = 9000 // several legs
		calls := 0
		recording := gears.Record(func(o gears.Owner, w with) {
			calls++
			for i := range length {
				gears.Go(o, mix(w.cells[i*i%5], w.cells[i/3%5], w.k+i))
			}
		})
		var cells [5]counter
		for i := range cells {
			cells[i] = gears.NewValue(rt, 0)
		}
		var want [5]int
		// The last picks one data gear twice, which the first plan does not fit.
		for round, picks := range slices.Repeat([][5]int{{0, 1, 2, 3, 4}, {4, 3, 2, 1, 0}, {0, 1, 0, 3, 1}}, 3) {
			w := with{k: round % 3}
			for i, pick := range picks {
				w.cells[i] = cells[pick]
			}
			recording.Replay(rt, w)
			for i := range length {
				to, from := picks[i*i%5], picks[i/3%5]
				want[to] = (want[to]*31 + want[from] + w.k + i) % 1_000_003
			}
			if round%2 == 1 {
				wantValue(t, ctx, cells[round%5], want[round%5])
			}
		}
		for i, cell := range cells {
			wantValue(t, ctx, cell, want[i])
		}
		if calls != 3 {
			t.Errorf("the stretch was called %d times for 3 sets of parameters", calls)
		}
	})
}

func TestZerosOfEitherSignAreDifferentParameters(t *testing.T) {
	rt, ctx := start(t)
	negative := gears.NewValue(rt, false)
	recording := gears.Record(func(o gears.Owner, x float64) {
		gears.Go(o, gears.Func("sign", func(c *gears.Context) error { *negative.Write(c) = math.Signbit(x); return nil }, negative.Out()))
	})
	recording.Replay(rt, 0)
	recording.Replay(rt, math.Copysign(0, -1))
	wantValue(t, ctx, negative, true)
}

// None of these can be taken down once and for all, and none may be lost or reordered.
func TestAStretchThatDoesMoreThanSpawn(t *testing.T) {
	rt, ctx := start(t)
	other, _ := start(t)
	inner := gears.Record(func(o gears.Owner, v counter) { gears.Go(o, mix(v, v, 2)) })
	for name, second := range map[string]func(gears.Owner, counter){
		"captures the runtime": func(_ gears.Owner, v counter) { rt.Go(mix(v, v, 2)) },
		"replays":              func(o gears.Owner, v counter) { inner.Replay(o, v) },
		"replays in a scope":   func(_ gears.Owner, v counter) { inner.Replay(rt, v) },
		"reads and writes": func(_ gears.Owner, v counter) {
			x, err := v.Get(ctx)
			must(t, err)
			must(t, v.Set(ctx, (x*32+2)%1_000_003))
		},
		"uses another runtime": func(o gears.Owner, v counter) {
			two := gears.NewValue(other, 0)
			other.Go(add(two, 2))
			wantValue(t, ctx, two, 2)
			gears.Go(o, mix(v, v, 2))
		},
		"has a temporary": func(o gears.Owner, v counter) {
			sum := gears.NewValue(o, 2)
			gears.Go(o, gears.Func("add", func(c *gears.Context) error { *sum.Write(c) += v.Read(c); return nil }, sum.InOut(), v.In()))
			gears.Go(o, mix(v, sum, 0))
			sum.Release()
		},
	} {
		v, want := gears.NewValue(rt, 0), 0
		recording := gears.Record(func(o gears.Owner, _ struct{}) {
			first := gears.Go(o, mix(v, v, 1))
			second(o, v)
			gears.Go(o, mix(v, v, 3).After(first))
		})
		for i := range 9 {
			if want = (want*32 + 1 + i%3) % 1_000_003; i%3 == 0 {
				recording.Replay(rt, struct{}{})
			}
		}
		if got, err := v.Get(ctx); got != want || err != nil {
			t.Errorf("a stretch that %s gave %d, %v; want %d", name, got, err, want)
		}
	}
}

func TestAReplayedGearFailsAlone(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		divisor, quotient, copied, runs := gears.NewValue(rt, 1), gears.NewValue(rt, 0), gears.NewValue(rt, 0), gears.NewValue(rt, 0)
		recording := gears.Record(func(o gears.Owner, _ struct{}) {
			for range 2000 {
				gears.Go(o, add(runs, 1))
			}
			gears.Go(o, gears.Func("divide", func(c *gears.Context) error { *quotient.Write(c) = 6 / divisor.Read(c); return nil }, quotient.Out(), divisor.In()))
			gears.Go(o, assign(copied, quotient))
			gears.Go(o, add(runs, 1))
		})
		for i, d := range []int{2, 0, 3} {
			must(t, divisor.Set(ctx, d))
			recording.Replay(rt, struct{}{})
			if err := rt.Wait(ctx); d == 0 {
				wantErr(t, err, gears.ErrPanic, `"divide"`)
				wantErr(t, copied.Wait(ctx), gears.ErrPanic, `"divide"`)
			} else {
				must(t, err)
				wantValue(t, ctx, copied, 6/d)
			}
			wantValue(t, ctx, runs, 2001*(i+1))
		}
	})
}

func TestABlockedGearOfAReplayHoldsUpNoOther(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	v, meeting := gears.NewValue(rt, 0), make(chan struct{})
	recording := gears.Record(func(o gears.Owner, _ struct{}) {
		for range 3000 {
			gears.Go(o, add(v, 1))
		}
		gears.Go(o, gears.Func("receive", func(*gears.Context) error { <-meeting; return nil }))
		gears.Go(o, gears.Func("send", func(*gears.Context) error { meeting <- struct{}{}; return nil }))
	})
	for range 5 {
		recording.Replay(rt, struct{}{})
		must(t, rt.Wait(ctx))
	}
	wantValue(t, ctx, v, 15000)
}

func TestAfterInAReplay(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(8))
	var order []int
	var leaked gears.Task
	recording := gears.Record(func(o gears.Owner, _ struct{}) {
		var last gears.Task
		for i := range 5000 {
			last = gears.Go(o, gears.Func("note", func(*gears.Context) error { order = append(order, i); return nil }).After(last))
		}
		leaked = last
	})
	for range 2 {
		order = nil
		recording.Replay(rt, struct{}{})
		if must(t, rt.Wait(ctx)); len(order) != 5000 || !slices.IsSorted(order) {
			t.Fatalf("%d gears ran, and not in order", len(order))
		}
	}
	rt.Go(fail().After(leaked))
	wantErr(t, rt.Wait(ctx), gears.ErrInvalid, "recording")
}

func TestARecordingServesManyScopesAtOnce(t *testing.T) {
	rt, ctx := start(t)
	one := gears.NewValue(rt, 1)
	recording := gears.Record(func(o gears.Owner, v counter) {
		for range 100 {
			gears.Go(o, gears.Func("add", func(c *gears.Context) error { *v.Write(c) += one.Read(c); return nil }, v.InOut(), one.In()))
		}
	})
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range 30 {
				s := rt.NewScope(ctx)
				v := gears.NewValue(s, 0)
				recording.Replay(s, v)
				recording.Replay(s, v)
				s.Go(gears.Func("parent", func(c *gears.Context) error { recording.Replay(c, v); return nil }, v.InOut(), one.In()))
				if got, err := v.Get(ctx); got != 300 || err != nil || s.Close() != nil {
					t.Errorf("got %d, %v", got, err)
				}
			}
		})
	}
	clients.Wait()
}

func TestAReplayIsRefusedAsItsGearsWouldBe(t *testing.T) {
	rt, ctx := start(t)
	other, _ := start(t)
	recording := gears.Record(func(o gears.Owner, v counter) {
		for range 4 {
			gears.Go(o, add(v, 1))
		}
	})
	foreign, released := gears.NewValue(other, 0), gears.NewValue(rt, 0)
	recording.Replay(rt, released)
	released.Release()
	for range 2 {
		recording.Replay(rt, foreign)
		wantErr(t, rt.Wait(ctx), gears.ErrForeign)
		recording.Replay(rt, released)
		wantErr(t, rt.Wait(ctx), gears.ErrReleased)
	}
	wantValue(t, ctx, foreign, 0)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	s, shared := rt.NewScope(cancelled), gears.NewValue(rt, 0)
	for range 10_000 {
		recording.Replay(s, shared)
	}
	wantErr(t, shared.Wait(ctx), context.Canceled)
	must(t, s.Close())
}

func TestAStretchThatCreatesDataInACapturedScope(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	recording := gears.Record(func(o gears.Owner, _ struct{}) {
		fresh := gears.NewValue(rt, 0)
		gears.Go(o, add(fresh, 1))
		gears.Go(o, assign(v, fresh))
	})
	for range 3 {
		recording.Replay(rt, struct{}{})
		wantValue(t, ctx, v, 1)
	}
}

// The release has to come after the gears of the scope that owns the data.
func TestAStretchThatReleasesAStrangersData(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	other, _ := start(t, gears.WithCPUs(1))
	recording := gears.Record(func(_ gears.Owner, v counter) { v.Release() })
	for _, owner := range []*gears.Runtime{rt, other} {
		s, open := owner.NewScope(ctx), make(chan struct{})
		v, copied := gears.NewValue(s, 7), gears.NewValue(s, 0)
		s.Go(gears.Func("gate", func(*gears.Context) error { <-open; return nil }, v.In()))
		s.Go(assign(copied, v))
		recording.Replay(rt, v)
		close(open)
		wantValue(t, ctx, copied, 7)
		wantErr(t, v.Wait(ctx), gears.ErrReleased)
	}
}
