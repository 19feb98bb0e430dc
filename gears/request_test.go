package gears_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/gogears/gogears/gears"
)

// A small scope starts out running its gears one after another, apart from all
// other scopes. These tests are about what must end that.

func TestARequestsBlockedGearHoldsUpNoOther(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	for round := range 50 {
		s, g, ran := rt.NewScope(ctx), newGate(), make(chan struct{})
		first := g.gear()
		if round%2 == 0 {
			child := first
			first = gears.Func("parent", func(c *gears.Context) error { c.Go(child); return nil })
		}
		if s.Go(first); round%3 == 0 {
			<-g.entered
		}
		s.Go(gears.Func("next", func(*gears.Context) error { close(ran); return nil }))
		select {
		case <-ran: // with no Wait to prompt it
		case <-ctx.Done():
			t.Fatal("the gear behind a blocked one did not start")
		}
		g.open()
		must(t, s.Close())
	}
}

func TestARequestsWaitNeedsNoFreeWorker(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	s, g := rt.NewScope(ctx), newGate()
	v := gears.NewValue(s, 1)
	s.Go(add(v, 1))
	s.Go(g.gear())
	wantValue(t, ctx, v, 2)
	g.open()
}

func TestAfterReachesIntoARequest(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	g, s := newGate(), rt.NewScope(ctx)
	var order []string
	say := func(word string) gears.Gear {
		return gears.Func(word, func(*gears.Context) error { order = append(order, word); return nil })
	}
	s.Go(g.gear())
	<-g.entered
	second := s.Go(say("first"))
	rt.Go(say("second").After(second))
	g.open()
	if must(t, rt.Wait(ctx)); len(order) != 2 || order[0] != "first" {
		t.Fatal(order)
	}
}

func TestRequestsSeeSharedDataAsOfTheirSpawn(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		table, version := gears.NewValue(rt, 0), 0
		var spawning sync.RWMutex // gives the spawns on table an order that the test knows
		update := func(by int) {
			spawning.Lock()
			defer spawning.Unlock()
			if version++; by == 0 {
				must(t, table.Set(ctx, version))
			} else {
				rt.Go(add(table, 1))
			}
		}
		var clients sync.WaitGroup
		for client := range 16 {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(uint64(client), 0))
				for range 400 {
					s := rt.NewScope(ctx)
					sum, want := gears.EmptyValue[int](s), 0
					for range 1 + random.IntN(4) {
						spawning.RLock()
						want += version
						s.Go(gears.Func("look", func(c *gears.Context) error { *sum.Write(c) += table.Read(c); return nil }, sum.InOut(), table.In()))
						spawning.RUnlock()
						if event := random.IntN(100); event < 3 {
							update(event)
						}
					}
					if got, err := sum.Get(ctx); got != want || err != nil || s.Close() != nil {
						t.Errorf("got %d, %v; want %d", got, err, want)
						return
					}
				}
			})
		}
		clients.Wait()
	})
}
