package gears_test

import (
	"bytes"
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gogears/gogears/gears"
)

func TestScopesHaveTheirOwnWaitAndErrors(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	slow, failing := rt.NewScope(ctx), rt.NewScope(ctx)
	g := newGate()
	slow.Go(g.gear())
	failing.Go(fail())
	wantErr(t, failing.Wait(ctx), errPlanted)
	must(t, rt.Wait(ctx))
	g.open()
	must(t, slow.Wait(ctx))
}

func TestCancellingSkipsGearsAndSparesWhatTheyRead(t *testing.T) {
	rt, ctx := start(t)
	request, cancel := context.WithCancel(ctx)
	outer := rt.NewScope(request)
	s := outer.NewScope(ctx)
	shared, mine, never := gears.NewValue(rt, 7), gears.NewValue(s, 0), gears.EmptyValue[int](rt)
	early, promised := gears.NewValue(rt, 0), gears.EmptyValue[int](s)
	promise := promised.Promise()
	g := newGate()
	s.Go(g.gear(mine.InOut()))
	s.Go(assign(mine, shared))
	s.Go(assign(early, never))
	<-g.entered
	cancel()
	g.open()
	wantErr(t, s.Wait(ctx), context.Canceled)
	wantErr(t, mine.Wait(ctx), context.Canceled)
	wantErr(t, early.Wait(ctx), context.Canceled)
	wantErr(t, promised.Wait(ctx), context.Canceled)
	wantErr(t, promise.Set(1), context.Canceled)
	wantValue(t, ctx, shared, 7)
	rt.Go(set(never, 1))
	wantValue(t, ctx, never, 1)
}

func TestAClosedScopesParkedGearKeepsItsPlace(t *testing.T) {
	rt, ctx := start(t)
	late, v, seen := gears.EmptyValue[int](rt), gears.NewValue(rt, 1), gears.NewValue(rt, 0)
	rt.Go(gears.Func("look", func(c *gears.Context) error { *seen.Write(c) = v.Read(c); return nil }, late.In(), v.In(), seen.Out()))
	s := rt.NewScope(ctx)
	s.Go(set(v, 2))
	must(t, s.Close())
	rt.Go(set(v, 3))
	rt.Go(set(late, 0))
	wantValue(t, ctx, seen, 1)
	wantValue(t, ctx, v, 3)
}

func TestCloseAwaitsRunningBodies(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt.NewScope(ctx), 0)
	var finished atomic.Bool
	entered, waited := make(chan struct{}), make(chan error)
	rt.Go(gears.Func("patient", func(c *gears.Context) error {
		close(entered)
		<-c.Context().Done()
		time.Sleep(5 * time.Millisecond)
		finished.Store(true)
		return nil
	}))
	promise := gears.EmptyValue[int](rt)
	defer promise.Promise().Fail(nil)
	go func() { waited <- promise.Wait(ctx) }()
	<-entered
	must(t, rt.Close())
	if !finished.Load() {
		t.Fatal("Close returned before the body")
	}
	wantErr(t, <-waited, gears.ErrClosed)

	rt.Go(add(v, 1))
	v.Release()
	wantErr(t, rt.Wait(ctx), gears.ErrClosed)
	wantErr(t, v.Wait(ctx), gears.ErrClosed)
	wantErr(t, rt.NewScope(ctx).Wait(ctx), gears.ErrClosed)
	wantErr(t, gears.FromSlice(rt, []int{1}).Wait(ctx), gears.ErrClosed)
}

func TestCloseRacesWithEverything(t *testing.T) {
	before := runtime.NumGoroutine()
	for round := range 100 {
		rt, err := gears.New(gears.WithCPUs(1 + round%4))
		must(t, err)
		shared := gears.NewValue(rt, 0)
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() {
				for err := error(nil); err == nil; {
					s := rt.NewScope(context.Background())
					v := gears.EmptyValue[int](s)
					s.Go(assign(shared, v))
					s.Go(fib(4, v))
					err = v.Wait(context.Background())
					_ = s.Close()
				}
			})
		}
		time.Sleep(time.Duration(round) * 10 * time.Microsecond)
		must(t, rt.Close())
		clients.Wait()
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}

func TestBackPressureHoldsASpawnerUntilCancelled(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	request, cancel := context.WithCancel(ctx)
	s := rt.NewScope(request)
	v, g := gears.NewValue(s, 0), newGate()
	s.Go(assign(gears.NewValue(s, 0), gears.EmptyValue[int](s))) // a parked gear does not switch it off
	s.Go(g.gear(v.InOut()))
	var spawned atomic.Int32
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		for request.Err() == nil {
			s.Go(add(v, 1))
			spawned.Add(1)
		}
	}()
	for spawned.Load() < 16_000 {
		time.Sleep(time.Millisecond)
	}
	// Other scopes are not held.
	other := gears.NewValue(rt, 0)
	rt.Go(add(other, 1))
	wantValue(t, ctx, other, 1)
	time.Sleep(20 * time.Millisecond)
	if n := spawned.Load(); n > 16_384 {
		t.Errorf("%d gears were spawned behind a blocked one", n)
	}
	cancel()
	<-returned
	g.open()
}

func TestABodyThatSpawnsFromOutsideIsNotHeld(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	v := gears.NewValue(rt, 0)
	rt.Go(gears.Func("rogue", func(*gears.Context) error {
		for range 40_000 {
			rt.Go(add(v, 1))
		}
		return nil
	}))
	must(t, rt.Wait(ctx))
	wantValue(t, ctx, v, 40_000)
}

func TestAReadDuringCloseMissesNoSpawn(t *testing.T) {
	for range 5 {
		rt, ctx := start(t)
		scopes := make([]*gears.Scope, 20_000) // so many that Close is slow to reach the one in the middle
		for i := range scopes {
			scopes[i] = rt.NewScope(ctx)
		}
		s := scopes[len(scopes)/2]
		must(t, s.NewScope(ctx).Close()) // a small request would have a queue of its own
		v, probe, closed := gears.NewValue(s, 0), gears.NewValue(rt, 0), make(chan error, 1)
		go func() { closed <- rt.Close() }()
		for probe.Wait(ctx) == nil {
			runtime.Gosched()
		}
		s.Go(add(v, 1))
		if got, err := v.Get(ctx); err == nil && got != 1 {
			t.Fatal("the gear is dropped, and the read has no error")
		} else if err != nil {
			wantErr(t, err, gears.ErrClosed)
		}
		must(t, <-closed)
	}
}

func TestFinishedWorkIsNotKept(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // each core slowly fills a bounded list of spare Contexts
	rt, ctx := start(t)
	shared, never := gears.NewValue(rt, 1), gears.EmptyValue[int](rt)
	work := func() {
		for range 3000 {
			s := rt.NewScope(ctx)
			v := gears.NewValue(s, 0)
			gears.FromSlice(s, make([]int, 10))
			s.Go(assign(v, shared))
			s.Go(assign(v, never))
			wantErr(t, v.Wait(ctx), gears.ErrDeadlock)
			must(t, s.Close())
		}
	}
	for range 3 {
		work()
	}
	early := liveHeap()
	for range 3 {
		work()
	}
	if grown := liveHeap() - early; grown > 9000*100 { // a scope alone is several times that
		t.Fatalf("9,000 requests kept %d bytes", grown)
	}
}

func TestTheRootScopeCanBeCancelled(t *testing.T) {
	root, cancel := context.WithCancelCause(context.Background())
	rt, ctx := start(t, gears.WithContext(root))
	s := rt.NewScope(ctx)
	cancel(errPlanted)
	s.Go(add(gears.NewValue(s, 0), 1))
	err := s.Wait(ctx)
	wantErr(t, err, context.Canceled)
	wantErr(t, err, errPlanted)
}

func TestLogsAreStructured(t *testing.T) {
	var out bytes.Buffer
	rt, ctx := start(t, gears.WithLogger(zerolog.New(zerolog.SyncWriter(&out)).Level(zerolog.WarnLevel)))
	const name = "a \"quoted\"\nname"
	rt.Go(gears.Func(name, func(*gears.Context) error { return errPlanted }))
	wantErr(t, rt.Wait(ctx), errPlanted)
	var line struct{ Level, Gear string }
	if err := json.Unmarshal(out.Bytes(), &line); err != nil || line.Level != "warn" || line.Gear != name {
		t.Fatalf("logged %q: %v", out.String(), err)
	}
}

func TestCloseDoesNotWaitForAnotherScopesGear(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		table, g := gears.NewValue(rt, 1), newGate()
		rt.Go(g.gear(table.InOut()))
		<-g.entered
		s := rt.NewScope(ctx)
		s.Go(assign(gears.NewValue(s, 0), table))
		must(t, s.Close())
		must(t, ctx.Err())
		g.open()
		wantValue(t, ctx, table, 1)
	})
}

func TestANeighboursEarlyConsumerIsNoDeadlockAtOnce(t *testing.T) {
	rt, ctx := start(t)
	table := gears.NewValue(rt, 1)
	a, b := rt.NewScope(ctx), rt.NewScope(ctx)
	late, answer := gears.EmptyValue[int](a), gears.NewValue(b, 0)
	stall := func(late *gears.Value[int]) {
		a.Go(gears.Func("consume", func(*gears.Context) error { return nil }, table.In(), late.In()))
		rt.Go(add(table, 1))
		b.Go(assign(answer, table))
	}
	stall(late)
	time.AfterFunc(time.Millisecond, func() { a.Go(set(late, 0)) })
	wantValue(t, ctx, answer, 2)

	stall(gears.EmptyValue[int](a))
	wantErr(t, answer.Wait(ctx), gears.ErrDeadlock, `"consume"`)
}

func TestSpawningIntoACancelledScopeKeepsNothing(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	request, cancel := context.WithCancel(ctx)
	s := rt.NewScope(request)
	v, g := gears.NewValue(s, 0), newGate()
	s.Go(g.gear(v.InOut()))
	<-g.entered
	cancel()
	spawn := func() int64 {
		for range 100_000 {
			s.Go(add(v, 1))
		}
		return liveHeap()
	}
	early := spawn()
	grown := spawn() - early
	g.open()
	if wantErr(t, v.Wait(ctx), context.Canceled); grown > 1<<20 {
		t.Fatalf("100,000 spawns kept %d bytes", grown)
	}
}

func TestABurstOfGearsIsGivenBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds under the race detector")
	}
	rt, ctx := start(t, gears.WithCPUs(2))
	burst := func(gearsAtOnce, times int) int64 {
		for range times {
			v := gears.EmptyValue[int](rt)
			promise := v.Promise()
			for range gearsAtOnce {
				rt.Go(add(v, 1).Iterate(1))
			}
			must(t, promise.Set(0))
			wantValue(t, ctx, v, gearsAtOnce)
		}
		return liveHeap()
	}
	before := burst(100, 1)
	burst(100_000, 1)
	if kept := burst(100, 200) - before; kept > 24<<20 { // a window's worth stays
		t.Fatalf("%d bytes are kept after the burst", kept)
	}
}

// Spare Contexts are left to the collector, and must not keep each other alive.
func TestBurstsBetweenCollectionsKeepNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds under the race detector")
	}
	rt, ctx := start(t, gears.WithCPUs(2))
	bursts := func(times int) (heap int64) {
		for range times {
			v := gears.EmptyValue[int](rt)
			promise := v.Promise()
			for range 1000 {
				rt.Go(named("read", v.In()).Iterate(1))
			}
			must(t, promise.Set(0))
			must(t, v.Set(ctx, 1))
			for range 300 {
				must(t, v.Wait(ctx))
			}
			heap = liveHeap()
		}
		return heap
	}
	early := bursts(10)
	if grown := bursts(80) - early; grown > 5<<19 {
		t.Fatalf("80 bursts kept %d bytes", grown)
	}
}
