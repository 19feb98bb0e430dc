package reductions

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
)

func open(t *testing.T) *gears.Runtime {
	t.Helper()
	rt := start(t, gears.WithCPUs(3))
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func concatenate(a, b string) string { return a + b }

func TestContributionsRunAtOnceAndGoInBySpawnOrder(t *testing.T) {
	rt, secondRan := open(t), make(chan struct{})
	text := gears.NewValue(rt, ">")
	rt.Go(gears.Reduce("first", text, concatenate, func(*gears.Context) (string, error) {
		<-secondRan
		return "a", nil
	}))
	rt.Go(gears.Reduce("second", text, concatenate, func(*gears.Context) (string, error) {
		close(secondRan)
		return "b", nil
	}))
	expect(t, text, ">ab")
}

func TestChunksOfABodyCoverTheExtentInOrder(t *testing.T) {
	rt := open(t)
	for _, e := range []gears.Index{line(0), line(5000), {X: 7, Y: 500, Z: 3}, {X: 1, Y: 2, Z: 3000}, {X: 4099, Y: 2, Z: 2}} {
		seen := gears.NewValue[[]int](rt, nil)
		rt.Go(gears.Reduce("list", seen, func(a, b []int) []int { return append(a, b...) }, func(c *gears.Context) (list []int, _ error) {
			for i := range c.Indices() {
				list = append(list, (i.Z*e.Y+i.Y)*e.X+i.X)
			}
			return list, nil
		}).Iterate(e.X, e.Y, e.Z))
		want := make([]int, e.X*e.Y*e.Z)
		for i := range want {
			want[i] = i
		}
		expect(t, seen, want, e)
	}
}

func TestAfterHoldsBackAContributionAndWaitsForItsFold(t *testing.T) {
	rt, log := open(t), ""
	total, gate := gears.NewValue(rt, 0), gears.EmptyValue[int](rt)
	say := func(what string, args ...gears.Arg) gears.Gear {
		return gears.Func(what, func(*gears.Context) error { log += what; return nil }, args...)
	}
	task := rt.Go(gears.Reduce("two", total, func(a, b int) int { log += "3"; return a + b },
		func(*gears.Context) (int, error) { log += "2"; return 1, nil }).After(rt.Go(say("1", gate.In()))))
	rt.Go(say("4").After(task))
	if err := errors.Join(gate.Set(t.Context(), 0), rt.Wait(t.Context())); err != nil || log != "1234" {
		t.Fatalf("got %q, %v", log, err)
	}
}

func TestMistakesFailTheTotalAndSpareTheInputs(t *testing.T) {
	rt := open(t)
	a, grid := gears.NewArray[int64](rt, 10), gears.NewArray[mark](rt, 10)
	one := func(*gears.Context) (int64, error) { return 1, nil }
	type total = *gears.Value[int64]
	for _, c := range []struct {
		gear func(total) gears.Gear
		is   error
		says string
	}{
		{func(v total) gears.Gear { return sumGear(a, v) }, gears.ErrInvalid, "add Iterate"},
		{func(v total) gears.Gear { return sumGear(a, v).Iterate(11) }, gears.ErrPanic, "kernels.go:11: index out of range [10] with length 10"},
		{func(v total) gears.Gear { return sumGear(a, v).Iterate(-1) }, gears.ErrExtent, "negative"},
		{func(v total) gears.Gear { return sumGear(a, v).Iterate(1 << 50) }, gears.ErrExtent, "is more than"},
		{func(v total) gears.Gear { return sumGear(a, v).IterateBy(gears.NewValue(rt, -2)) }, gears.ErrExtent, "negative"},
		{func(v total) gears.Gear { return sumGear(a, v).Iterate(1).On(gears.GPU) }, gears.ErrNoGPU, "sum[T=int64]"},
		{func(v total) gears.Gear { return gears.Reduce("no body", v, gears.Sum, nil) }, gears.ErrInvalid, "no CPU body"},
		{func(v total) gears.Gear { return gears.Reduce("no operator", v, nil, one) }, gears.ErrPanic, `"fold of no operator"`},
		{func(v total) gears.Gear {
			return gears.Reduce("foreign", v, gears.Sum, one).GPU(gears.PTX("k.ptx", "").Kernel("k"))
		}, gears.ErrInvalid, "write a kernel in Go"},
		{func(v total) gears.Gear {
			return gears.Func("reader", func(*gears.Context) error { return nil }, a.In(), v.Out()).Commute(a)
		}, gears.ErrInvalid, "does not hold as InOut"},
	} {
		v := gears.NewValue[int64](rt, 0)
		rt.Go(c.gear(v))
		if err := v.Wait(t.Context()); !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %v and %q", err, c.is, c.says)
		}
	}
	if err := a.Wait(t.Context()); err != nil {
		t.Error(err)
	}
	v := gears.NewValue[mark](rt, 0)
	rt.Go(stirGear(gears.NewArray[mark](rt, 10), grid, 1, v).Iterate(10, 2))
	if err := v.Wait(t.Context()); !errors.Is(err, gears.ErrExtent) {
		t.Errorf("rows that write the same elements gave %v", err)
	}
}

func TestCancellingFailsATotalThatLacksAContribution(t *testing.T) {
	rt := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, total := rt.NewScope(ctx), gears.NewValue(rt, 0)
	defer s.Close()
	s.Go(gears.Reduce("cancels", total, gears.Sum, func(c *gears.Context) (int, error) {
		cancel()
		<-c.Context().Done()
		return 1, nil
	}))
	if got, err := total.Get(t.Context()); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %d, %v", got, err)
	}
}

// note appends to a log, in any order, and then gives done its value.
func note(log *gears.Value[string], what string, needs, done *gears.Value[int]) gears.Gear {
	return gears.Func(what, func(c *gears.Context) error {
		*log.Write(c) += what
		*done.Write(c) = 1
		return nil
	}, log.InOut(), needs.In(), done.Out()).Commute(log)
}

func TestCommutingGearsPassOneThatWaits(t *testing.T) {
	rt := open(t)
	for _, way := range []string{"spawned", "children", "replayed"} {
		log, copied := gears.NewValue(rt, ""), gears.NewValue(rt, "")
		// Each can run only after the next.
		spawn := func(o gears.Owner, _ int) {
			v := [...]*gears.Value[int]{gears.EmptyValue[int](o), gears.EmptyValue[int](o), gears.EmptyValue[int](o), gears.NewValue(o, 0)}
			for i, what := range []string{"a", "b", "c"} {
				gears.Go(o, note(log, what, v[i+1], v[i]))
			}
			gears.Go(o, gears.Func("copy", func(c *gears.Context) error { *copied.Write(c) = log.Read(c); return nil }, log.In(), copied.Out()))
			gears.Go(o, note(log, "d", v[3], gears.EmptyValue[int](o)))
		}
		switch way {
		case "spawned":
			spawn(rt, 0)
		case "children":
			rt.Go(gears.Func("parent", func(c *gears.Context) error { spawn(c, 0); return nil }, log.InOut(), copied.Out()))
		case "replayed":
			gears.Record(spawn).Replay(rt, 0)
		}
		expect(t, copied, "cba", way)
		expect(t, log, "cbad", way)
	}
}

func TestTheFirstWriterOfAnEmptyDataGearGoesFirst(t *testing.T) {
	rt := open(t)
	log, gate := gears.EmptyValue[string](rt), gears.EmptyValue[int](rt)
	rt.Go(note(log, "a", gate, gears.EmptyValue[int](rt)))
	rt.Go(note(log, "b", gears.NewValue(rt, 0), gears.EmptyValue[int](rt)))
	if err := log.Wait(t.Context()); !errors.Is(err, gears.ErrDeadlock) || !strings.Contains(err.Error(), `gear "a" waits`) {
		t.Fatalf("got %v", err)
	}
	if err := gate.Set(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	expect(t, log, "ab")
}

func TestClosingAScopeLetsGoOfAGroup(t *testing.T) {
	rt := open(t)
	log, s := gears.NewValue(rt, ""), rt.NewScope(t.Context())
	s.Go(note(log, "never", gears.EmptyValue[int](s), gears.EmptyValue[int](s)))
	done := gears.EmptyValue[int](rt)
	rt.Go(note(log, "b", gears.NewValue(rt, 0), done))
	expect(t, done, 1)
	_ = s.Close()
	if err := log.Wait(t.Context()); err == nil || errors.Is(err, gears.ErrDeadlock) {
		t.Fatalf("got %v, want the failure of the gear that was skipped", err)
	}
}
