package gearstest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestALongProgramShrinksToOneDeparture(t *testing.T) {
	finds(t, `depends on the schedule…when gear "get" runs before gear "set"…with 1 departure…steps)…ahead of gear "set"…gear "get"`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		shared, out := 0, gears.EmptyValue[int](rt)
		for i := range 60 {
			switch rt.Go(do("bystander", func(*gears.Context) {})); i {
			case 20:
				rt.Go(do("set", func(*gears.Context) { shared = 1 }))
			case 40:
				rt.Go(do("get", func(c *gears.Context) { *out.Write(c) = shared }, out.Out()))
			}
		}
		return out.Get(ctx)
	}, gearstest.Runs(100))
}

// Neither extreme shows this, nor any one departure.
func TestRapidFindsARareOrder(t *testing.T) {
	finds(t, `result is true, but false…with 2 departures`, func(ctx context.Context, rt *gears.Runtime) (bool, error) {
		var log []int
		for i := range 5 {
			rt.Go(do(fmt.Sprint(i), func(*gears.Context) { log = append(log, i) }))
		}
		err := rt.Wait(ctx)
		before := func(a, b int) bool { return slices.Index(log, a) < slices.Index(log, b) }
		return before(2, 1) && before(4, 3) && before(0, 2) && before(2, 3), err
	}, gearstest.Runs(500))
}

func TestAVariableSharedWithTheProgram(t *testing.T) {
	finds(t, `result is 2, but 1…the program goes on from Go (schedule_test.go:…), ahead of gear "read"`, func(ctx context.Context, rt *gears.Runtime) (int, error) {
		x, out := 1, gears.EmptyValue[int](rt)
		rt.Go(do("read", func(c *gears.Context) { *out.Write(c) = x }, out.Out()))
		x = 2
		return out.Get(ctx)
	})
}

func TestSharedStateIsFoundEverywhere(t *testing.T) {
	pair := func(o gears.Owner, text *string) {
		gears.Go(o, do("a", func(*gears.Context) { *text += "a" }))
		gears.Go(o, do("b", func(*gears.Context) { *text += "b" }))
	}
	for name, spawn := range map[string]func(context.Context, *gears.Runtime, *string) error{
		"children": func(_ context.Context, rt *gears.Runtime, text *string) error {
			rt.Go(do("parent", func(c *gears.Context) { pair(c, text) }))
			return nil
		},
		"scope": func(ctx context.Context, rt *gears.Runtime, text *string) error {
			s := rt.NewScope(ctx)
			defer s.Close()
			pair(s, text)
			return s.Wait(ctx)
		},
		"replay": func(_ context.Context, rt *gears.Runtime, text *string) error {
			gears.Record(pair).Replay(rt, text)
			return nil
		},
		"goroutines": func(_ context.Context, rt *gears.Runtime, text *string) error {
			var all sync.WaitGroup
			v := gears.NewValue(rt, 0)
			for _, letter := range []string{"a", "b"} {
				all.Go(func() { rt.Go(do(letter, func(*gears.Context) { *text += letter }, v.InOut())) })
			}
			all.Wait()
			return nil
		},
		"commuting": func(_ context.Context, rt *gears.Runtime, text *string) error {
			v := gears.EmptyValue[int](rt)
			p := v.Promise()
			count := gears.NewValue(rt, 0)
			for _, letter := range []string{"a", "b"} {
				rt.Go(do(letter, func(*gears.Context) { *text += letter }, count.InOut(), v.In()).Commute(count))
			}
			return p.Set(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			finds(t, `depends on the schedule…It goes wrong when`, func(ctx context.Context, rt *gears.Runtime) (string, error) {
				text := ""
				err := errors.Join(spawn(ctx, rt, &text), rt.Wait(ctx))
				return text, err
			})
		})
	}
}

func TestGearsOfOneNameAreNumbered(t *testing.T) {
	finds(t, `when gear "append" #3 runs before gear "append" #2`, func(ctx context.Context, rt *gears.Runtime) (string, error) {
		text := gears.NewValue(rt, "")
		for _, word := range []string{"", "a", "b"} {
			rt.Go(do("append", func(c *gears.Context) { *text.Write(c) += word }, text.InOut()).Commute(text))
		}
		return text.Get(ctx)
	})
}

func TestAMissingWait(t *testing.T) {
	finds(t, `result[0] is 0, but 7`, func(_ context.Context, rt *gears.Runtime) ([]int, error) {
		out := []int{0}
		rt.Go(do("fill", func(*gears.Context) { out[0] = 7 }))
		return out, nil
	})
}

func TestStateKeptBetweenRuns(t *testing.T) {
	calls := 0
	finds(t, "does not repeat itself", func(context.Context, *gears.Runtime) (int, error) { calls++; return calls, nil })
}

func TestErrorsAndPanics(t *testing.T) {
	finds(t, `the program fails…gear "boom": panic: bang…gear "boom" (…), which panics at schedule_test.go:`, onArray(2, func(_ *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return do("boom", func(*gears.Context) { panic("bang") }, a.InOut()).Iterate(2)
	}))
	finds(t, "the program panics…bang…schedule_test.go", func(context.Context, *gears.Runtime) (int, error) { panic("bang") })
	finds(t, `misses a failure…gear "lost": oops`, func(_ context.Context, rt *gears.Runtime) (int, error) {
		rt.Go(gears.Func("lost", func(*gears.Context) error { return errors.New("oops") }))
		return 0, nil
	})
}

func TestABadSeed(t *testing.T) {
	for _, seed := range []string{"x", "1", "1.-2", "1.1-", "99999999999.1"} {
		r := &recorder{TB: t}
		if gearstest.Check(r, bill, gearstest.Replay(seed)); !has(r.report, "is no seed") {
			t.Errorf("%s gives %q", seed, r.report)
		}
	}
}

func TestTheSeedMayBeInTheEnvironment(t *testing.T) {
	report, r := finds(t, "schedule", bill), &recorder{TB: t}
	t.Setenv("GEARSTEST_SEED", "0")
	gearstest.Check(t, bill)
	t.Setenv("GEARSTEST_SEED", seed.FindStringSubmatch(report)[1])
	if gearstest.Check(r, bill); r.report != report {
		t.Error(r.report)
	}
}

func TestEnumerateCountsOrders(t *testing.T) {
	for name, test := range map[string]struct {
		orders int
		spawn  func(rt *gears.Runtime, gear func(...gears.Arg) gears.Gear)
	}{
		"independent": {24, func(rt *gears.Runtime, gear func(...gears.Arg) gears.Gear) {
			for range 4 {
				rt.Go(gear())
			}
		}},
		"diamond": {2, func(rt *gears.Runtime, gear func(...gears.Arg) gears.Gear) {
			v := gears.NewValue(rt, 0)
			for _, arg := range []gears.Arg{v.InOut(), v.In(), v.In(), v.InOut()} {
				rt.Go(gear(arg))
			}
		}},
		"commuting": {6, func(rt *gears.Runtime, gear func(...gears.Arg) gears.Gear) {
			v := gears.NewValue(rt, 0)
			for range 3 {
				rt.Go(gear(v.InOut()).Commute(v))
			}
		}},
		"two families": {20 * 2 * 2, func(rt *gears.Runtime, gear func(...gears.Arg) gears.Gear) {
			for range 2 {
				a, b := gear(), gear()
				rt.Go(do("parent", func(c *gears.Context) { c.Go(a); c.Go(b) }))
			}
		}},
		"placed": {4, func(rt *gears.Runtime, _ func(...gears.Arg) gears.Gear) {
			a, b := gears.NewArray[int32](rt, 1), gears.NewArray[int32](rt, 1)
			rt.Go(add(b, a, 1, 1))
			rt.Go(add(a, b, 1, 1))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, coverage := gearstest.Enumerate(t, func(ctx context.Context, rt *gears.Runtime) (int, error) {
				test.spawn(rt, func(args ...gears.Arg) gears.Gear { return do("same name", func(*gears.Context) {}, args...) })
				return 0, rt.Wait(ctx)
			})
			if !coverage.Finished || coverage.Orders != test.orders {
				t.Errorf("%+v, want %d orders", coverage, test.orders)
			}
		})
	}
}

func TestEnumerateFindsTheOneBadOrderOrSaysThatItStopped(t *testing.T) {
	program := func(ctx context.Context, rt *gears.Runtime) (bool, error) {
		var text []byte
		for _, letter := range []string{"a", "b", "c", "d"} {
			rt.Go(do(letter, func(*gears.Context) { text = append(text, letter...) }))
		}
		err := rt.Wait(ctx)
		return string(text) == "cadb", err
	}
	r := &recorder{TB: t}
	if gearstest.Enumerate(r, program); !has(r.report, `gear "c" (…gear "a" (…gear "d" (…gear "b" (`) {
		t.Error(r.report)
	}
	r = &recorder{TB: t}
	if _, coverage := gearstest.Enumerate(r, program, gearstest.Runs(3)); coverage.Finished || coverage.Runs != 3 || !has(r.log, "there may be more") {
		t.Error(coverage, r.log, r.report)
	}
}
