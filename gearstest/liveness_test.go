package gearstest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestDeadlocks(t *testing.T) {
	finds(t, `deadlocks…gear "use" waits for data gear "never" (int), which nothing writes`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		never := gears.EmptyValue[int](rt).Named("never")
		rt.Go(do("use", func(*gears.Context) {}, never.In()))
		return 0, rt.Wait(ctx)
	})
	finds(t, `deadlocks…the program is stuck at liveness_test.go:…(Get)…the promise of data gear "late" (int) is open`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		late := gears.EmptyValue[int](rt).Named("late")
		defer late.Promise().Fail(nil)
		return late.Get(ctx)
	}, brief)
	// It works in spawn order, and with two workers.
	finds(t, `deadlocks…gear "receive" is stuck at liveness_test.go:…only one worker…ahead of gear "send"`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		line := make(chan int, 1)
		rt.Go(do("send", func(*gears.Context) { line <- 1 }))
		rt.Go(do("receive", func(*gears.Context) {
			select {
			case <-line:
			case <-ctx.Done():
			}
		}))
		return 0, rt.Wait(ctx)
	}, brief)
	// The producer is not declared, so the wait may come first.
	finds(t, `deadlocks…which nothing writes…call Spawner first`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		v := gears.EmptyValue[int](rt)
		go rt.Go(do("produce", func(c *gears.Context) { *v.Write(c) = 1 }, v.Out()))
		return v.Get(ctx)
	})
}

func TestLeaks(t *testing.T) {
	forever := make(chan struct{})
	defer close(forever)
	var kept []*gears.Promise[int]
	for want, leak := range map[string]func(context.Context, *gears.Runtime){
		"scope opened at liveness_test.go:…is still open": func(ctx context.Context, rt *gears.Runtime) { rt.NewScope(ctx) },
		`promise of data gear "p"`: func(_ context.Context, rt *gears.Runtime) {
			kept = append(kept, gears.EmptyValue[int](rt).Named("p").Promise())
		},
		"spawner declared at…liveness_test.go:": func(_ context.Context, rt *gears.Runtime) { rt.Spawner() },
		`can never run: gear "early" waits for`: func(_ context.Context, rt *gears.Runtime) {
			rt.Go(do("early", func(*gears.Context) {}, gears.EmptyValue[int](rt).In()))
		},
		"goroutine is still at liveness_test.go:…(chan receive)": func(context.Context, *gears.Runtime) { go func() { <-forever }() },
		`data gear "kept" ([]int32), which gear "add" (…) uses, is left`: func(_ context.Context, rt *gears.Runtime) {
			a, b := gears.NewArray[int32](rt, 2).Named("kept"), gears.NewArray[int32](rt, 2)
			rt.Go(add(a, b, 1, 1))
			b.Release()
		},
	} {
		finds(t, "the program leaks…"+want, func(ctx context.Context, rt *gears.Runtime) (int, error) {
			leak(ctx, rt)
			return 0, nil
		}, brief, gearstest.AllReleased())
	}
}

func TestWhatEndsByItselfIsNoLeak(t *testing.T) {
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		a, b := gears.NewArray[int32](rt, 2), gears.NewArray[int32](rt, 2)
		defer a.Release()
		defer b.Release()
		rt.Go(add(a, b, 1, 1))
		p := gears.EmptyValue[int](rt).Promise()
		go p.Fail(nil)
		go func() { <-ctx.Done() }()
		return 0, nil
	}, gearstest.AllReleased(), gearstest.Runs(10))
}

func TestInjectedFailures(t *testing.T) {
	careless := func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a, b := gears.NewArray[int32](rt, 2), gears.NewArray[int32](rt, 2)
		rt.Go(add(a, b, 1, 1))
		got, _ := a.Take(ctx)
		return got, nil
	}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		got, _ := careless(ctx, rt)
		rt.Go(do("another", func(*gears.Context) {}))
		return got, nil
	}, gearstest.Failures("another"))
	r := &recorder{TB: t}
	if gearstest.Check(r, careless, gearstest.Failures("ad")); !has(r.report, `names "ad", but the program's gears are ["add"]`) {
		t.Error(r.report)
	}
	finds(t, `swallows a failure…gear "add" fails`, careless, gearstest.Failures("add"))
	finds(t, `swallows a failure…the GPU is lost after gear "add"`, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a := gears.NewArray[int32](rt, 2)
		rt.Go(add(a, gears.NewArray[int32](rt, 2), 1, 1))
		err := rt.Wait(ctx)
		got, _ := a.Take(ctx)
		return got, err
	}, gearstest.Failures())
	finds(t, `leaks…scope opened at…gear "step" (…), which fails; that is injected`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		s := rt.NewScope(ctx)
		s.Go(do("step", func(*gears.Context) {}))
		if err := s.Wait(ctx); err != nil {
			return 0, err
		}
		return 0, s.Close()
	}, gearstest.Failures())
}

func TestEachKindOfFailureIsInjected(t *testing.T) {
	seen := map[error]bool{}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a, b := gears.NewArray[int32](rt, 2), gears.NewArray[int32](rt, 2)
		rt.Go(add(a, b, 1, 1).On(gears.GPU))
		waited := rt.Wait(ctx)
		got, err := a.Take(ctx)
		for _, kind := range []error{gears.ErrOutOfMemory, gears.ErrDeviceLost} {
			seen[kind] = seen[kind] || errors.Is(waited, kind) && errors.Is(waited, gearstest.ErrInjected)
		}
		seen[nil] = seen[nil] || waited == nil && errors.Is(err, gears.ErrDeviceLost)
		return got, err
	}, gearstest.Failures(), gearstest.Runs(5))
	if !seen[gears.ErrOutOfMemory] || !seen[gears.ErrDeviceLost] || !seen[nil] {
		t.Error(seen)
	}
}
