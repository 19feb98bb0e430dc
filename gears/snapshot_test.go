package gears_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

// timeOut returns the snapshot of a wait that cannot end.
func timeOut(t *testing.T, wait func(context.Context) error) gears.Snapshot {
	t.Helper()
	for patience := 2 * time.Millisecond; patience < 10*time.Second; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := wait(ctx)
		cancel()
		wantErr(t, err, context.DeadlineExceeded)
		// On a busy machine the deadline may pass before the wait begins.
		if timeout, ok := errors.AsType[*gears.TimeoutError](err); ok {
			if !os.IsTimeout(timeout) {
				t.Error("it does not say that it is a timeout")
			}
			for line := range strings.Lines(timeout.Snapshot.String()) {
				wantErr(t, err, context.DeadlineExceeded, strings.TrimSpace(line))
			}
			return timeout.Snapshot
		}
	}
	t.Fatal("the error has no snapshot")
	return gears.Snapshot{}
}

func wantSnapshot(t *testing.T, got gears.Snapshot, want ...string) {
	t.Helper()
	if got.String() != strings.Join(want, "\n") {
		t.Fatalf("got:\n%v\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func named(name string, args ...gears.Arg) gears.Gear {
	return gears.Func(name, func(*gears.Context) error { return nil }, args...)
}

func TestASnapshotShowsABlockedBodyHoweverItIsRun(t *testing.T) {
	for name, begin := range map[string]func(*gears.Runtime, gears.Gear) *gears.Scope{
		"linked":   func(rt *gears.Runtime, g gears.Gear) *gears.Scope { rt.Go(g.After(gears.Task{})); return rt.Scope },
		"iterator": func(rt *gears.Runtime, g gears.Gear) *gears.Scope { rt.Go(g.Iterate(1)); return rt.Scope },
		"private": func(rt *gears.Runtime, g gears.Gear) *gears.Scope {
			s := rt.NewScope(t.Context())
			s.Go(g)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			rt, ctx := start(t, gears.WithCPUs(1))
			g := newGate()
			s := begin(rt, g.gear())
			<-g.entered
			v := gears.NewValue(s, 0).Named("v")
			s.Go(set(v, 1))
			s.Go(add(v, 1))
			second := `gear "set" is ready to start`
			if name == "private" {
				second = `gear "set" waits for gear "gate"`
			}
			want := []string{`gear "gate" is running`, second, `gear "add" waits for gear "set" to finish with data gear "v" (int)`}
			wantSnapshot(t, timeOut(t, s.Wait), want...)
			wantSnapshot(t, rt.Snapshot(), want...)
			g.open()
			wantValue(t, ctx, v, 2)
			must(t, s.Wait(ctx))
			wantSnapshot(t, rt.Snapshot(), "no gear is unfinished")
		})
	}
}

// Thousands of tiny gears are run with no edges: express by one worker, and in waves by several.
func TestASnapshotShowsABlockedBodyAmongTinyOnes(t *testing.T) {
	for cpus, rounds := range map[int]int{1: 0, 3: 1} {
		rt, ctx := start(t, gears.WithCPUs(cpus))
		all := values(rt, 64)
		for range 2 {
			g := newGate()
			for i := range 12_000 {
				v := all[i%len(all)]
				rt.Go(gears.Func("stir", func(c *gears.Context) error {
					for range rounds {
						*v.Write(c) = stir(v.Read(c))
					}
					return nil
				}, v.InOut()))
				if i == 11_000 {
					rt.Go(g.gear(v.InOut()))
				}
			}
			<-g.entered
			for _, s := range []gears.Snapshot{rt.Snapshot(), timeOut(t, all[11_000%len(all)].Wait)} {
				if !slices.Contains(s.Gears, gears.Activity{Gear: "gate", State: gears.Running}) {
					t.Errorf("with %d workers:\n%v", cpus, s)
				}
			}
			g.open()
			must(t, rt.Wait(ctx))
		}
	}
}

func TestASnapshotNamesABlockedChild(t *testing.T) {
	rt, _ := start(t, gears.WithCPUs(2))
	g, a := newGate(), gears.NewArray[int](rt, 8).Named("a")
	defer g.open()
	rt.Go(gears.Func("parent", func(c *gears.Context) error { c.Go(g.gear()); return nil }, a.Range(0, 4).Out()))
	<-g.entered
	rt.Go(named("whole", a.In()))
	wantSnapshot(t, timeOut(t, rt.Wait),
		`gear "gate" is running within gear "parent"`,
		`gear "parent" is waiting for its children`,
		`gear "whole" waits for gear "parent" to finish with data gear "a" ([]int)`)
}

func TestASnapshotNamesPromisesAndSpawners(t *testing.T) {
	rt, _ := start(t)
	promised, missing := gears.EmptyValue[int](rt).Named("promised"), gears.EmptyValue[int](rt).Named("missing")
	out := gears.EmptyValue[int](rt).Named("out")
	rt.Go(named("early", promised.In(), out.Out()))
	rt.Go(named("other", missing.In()))
	defer promised.Promise().Fail(errPlanted)
	early, open := `gear "early" waits for the promise of data gear "promised" (int)`, `the promise of data gear "promised" (int) is open`
	wantSnapshot(t, timeOut(t, out.Wait), early, open)

	defer rt.Spawner()()
	for _, s := range []gears.Snapshot{rt.Snapshot(), timeOut(t, rt.Wait)} {
		if len(s.Spawners) != 1 || !strings.HasPrefix(s.Spawners[0], "snapshot_test.go:") {
			t.Fatal(s)
		}
		wantSnapshot(t, s, early, `gear "other" waits for data gear "missing" (int), which nothing writes yet`, open,
			"the spawner declared at "+s.Spawners[0]+" is not done")
	}
}

func TestATimeoutShowsOtherRequestsOnlyIfItWaitsForThem(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(3))
	shared := gears.NewValue(rt, 0).Named("shared")
	mine, theirs := rt.NewScope(ctx), rt.NewScope(ctx)
	g, stranger := newGate(), newGate()
	defer g.open()
	defer stranger.open()
	secret := gears.EmptyValue[int](theirs).Named("secret")
	defer secret.Promise().Fail(errPlanted)
	theirs.Go(named("secretive", secret.In()))
	theirs.Go(gears.Func("stranger", func(c *gears.Context) error { c.Go(stranger.gear()); return nil }))
	theirs.Go(g.gear(shared.InOut()))
	<-g.entered
	<-stranger.entered
	mine.Go(named("mine", shared.In()))
	theirs.Go(named("later", shared.InOut()))

	want := []string{`gear "gate" is running`, `gear "mine" waits for gear "gate" to finish with data gear "shared" (int)`}
	wantSnapshot(t, timeOut(t, mine.Wait), want...)
	wantSnapshot(t, mine.Snapshot(), want...)
	if all := rt.Snapshot(); len(all.Gears) != 6 || len(all.Promises) != 1 {
		t.Fatal(all)
	}
}

func TestASnapshotOfVeryManyGearsIsSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds under the race detector")
	}
	const n = 300_000
	rt, _ := start(t, gears.WithCPUs(2))
	g, v := newGate(), gears.EmptyValue[int](rt).Named("v")
	defer g.open()
	rt.Go(g.gear())
	<-g.entered
	defer v.Promise().Fail(errPlanted)
	for range n {
		rt.Go(add(v, 1))
	}
	for _, s := range []gears.Snapshot{rt.Snapshot(), timeOut(t, rt.Wait)} {
		if s.Gears[0].Gear != "gate" || len(s.Gears)+s.More != n+1 || len(s.Promises) != 1 || len(s.String()) > 2000 {
			t.Fatal(s)
		}
	}
}

func TestAStormOfTimeoutsIsRationed(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	g, v := newGate(), gears.NewValue(rt, 0)
	defer g.open()
	rt.Go(g.gear(v.InOut()))
	<-g.entered
	for range 16_000 {
		rt.Go(add(v, 1))
	}
	if s := timeOut(t, rt.Wait); len(s.Gears)+s.More != 16_001 || s.Gears[0].State != gears.Running {
		t.Fatal(s)
	}
	for len(timeOut(t, rt.Wait).Gears) > 0 {
		must(t, ctx.Err())
	}

	cancelled, cancel := context.WithCancel(ctx)
	time.AfterFunc(time.Millisecond, cancel)
	if err := rt.Wait(cancelled); err != context.Canceled { //nolint:errorlint // nothing is to be added
		t.Fatal(err)
	}
}

// This is mostly for the race detector.
func TestSnapshotsDisturbNothing(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(4))
	var spawners sync.WaitGroup
	for i := range 3 {
		spawners.Go(func() {
			for range 10 {
				s := rt.NewScope(ctx)
				v, n := gears.NewValue(s, 0), []int{3, 40, 400}[i]
				for j := range n {
					if j%16 == 15 {
						s.Go(gears.Func("parent", func(c *gears.Context) error { s.Snapshot(); c.Go(add(v, 1)); return nil }, v.InOut()))
					} else {
						s.Go(add(v, 1))
					}
				}
				brief, cancel := context.WithTimeout(ctx, 20*time.Microsecond)
				_ = v.Wait(brief)
				cancel()
				_ = rt.Snapshot().String()
				if got, err := v.Get(ctx); got != n || err != nil || s.Close() != nil {
					t.Errorf("got %d, %v; want %d", got, err, n)
				}
			}
		})
	}
	spawners.Wait()
}

func ExampleScope_Snapshot() {
	rt, _ := gears.New()
	defer rt.Close()
	url, page := gears.NewValue(rt, "").Named("url"), gears.EmptyValue[string](rt).Named("page")
	fetching := make(chan struct{})
	rt.Go(gears.Func("fetch", func(c *gears.Context) error {
		close(fetching)
		<-c.Context().Done() // a server that never answers
		return nil
	}, url.In(), page.Out()))
	rt.Go(gears.Func("parse", func(*gears.Context) error { return nil }, page.In()))

	<-fetching
	fmt.Println(rt.Snapshot())
	// Output:
	// gear "fetch" is running
	// gear "parse" waits for gear "fetch" to finish with data gear "page" (string)
}

// The graph has a full window of gears.
func BenchmarkSnapshot(b *testing.B) {
	rt, _ := start(b, gears.WithCPUs(2))
	g, v := newGate(), gears.NewValue(rt, 0)
	defer g.open()
	rt.Go(g.gear(v.InOut()))
	for range 16_000 {
		rt.Go(add(v, 1))
	}
	for b.Loop() {
		rt.Snapshot()
	}
}

func TestADeadlineThatAlsoEndsTheScopeIsExplained(t *testing.T) {
	rt, ctx := start(t)
	for range 50 {
		request, cancel := context.WithTimeout(ctx, time.Millisecond)
		s := rt.NewScope(request)
		v := gears.EmptyValue[int](s).Named("v")
		promise := v.Promise()
		s.Go(named("consumer", v.In()))
		err := s.Wait(request)
		// On a busy machine the deadline may pass before the wait begins.
		if timeout, ok := errors.AsType[*gears.TimeoutError](err); ok && len(timeout.Snapshot.Gears) == 0 {
			t.Fatal(err)
		}
		wantErr(t, err, context.DeadlineExceeded)
		promise.Fail(errPlanted)
		must(t, s.Close())
		cancel()
	}
}
