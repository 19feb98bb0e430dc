package gears_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
)

func idle(*gears.Context) error { return nil }

// Gears of each length find their own way through the engine: express runs, waves and edges.
func TestAMetaGearSeesEachGearOnceHoweverItRuns(t *testing.T) {
	for _, length := range []time.Duration{0, time.Microsecond, 30 * time.Microsecond} {
		var ran atomic.Int64
		rt, err := audit.Start(t, gears.WithCPUs(3), gears.WithMetaGear(gears.MetaGear{After: func(*gears.Event) { ran.Add(1) }}))
		must(t, err)
		values := make([]*gears.Value[int], 64)
		for i := range values {
			values[i] = gears.NewValue(rt, 0)
		}
		n := int64(10 * time.Millisecond / (length + time.Microsecond))
		for i := range n {
			rt.Go(gears.Func("step", func(c *gears.Context) error {
				for began := time.Now(); time.Since(began) < length; {
					continue
				}
				switch i % 1500 {
				case 1497:
					c.Goto(gears.Func("rest", idle))
				case 1498:
					return errPlanted
				case 1499:
					panic(errPlanted)
				}
				return nil
			}, values[i%64].Out()))
		}
		_ = rt.Wait(t.Context()) // the audit compares the failures
		if want := n + (n+2)/1500; ran.Load() != want {
			t.Errorf("gears of %v: %d were reported when the wait returned, want %d", length, ran.Load(), want)
		}
	}
}

func TestEventsSayWhatHappened(t *testing.T) {
	var mu sync.Mutex
	var got []string
	names, indices := map[uint64]string{}, 0
	rt, err := audit.Start(t, gears.WithMetaGear(gears.MetaGear{After: func(e *gears.Event) {
		mu.Lock()
		defer mu.Unlock()
		if names[e.ID] = e.Name; e.Kind == gears.ChunkEvent {
			indices += e.Indices
			return
		}
		line := fmt.Sprintf("%s parent=%s continues=%t indices=%d skipped=%t failed=%t", e.Name, names[e.Parent], e.Continues, e.Indices, e.Skipped, e.Err != nil)
		if len(e.After) == 1 {
			line += " after " + names[e.After[0]]
		}
		if len(e.Data) == 1 {
			d := e.Data[0]
			box, _, _ := d.View()
			line += fmt.Sprintf(" %s%v r=%t w=%t", d.Name(), box, d.Reads(), d.Writes())
		}
		got = append(got, line)
	}}))
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	s := rt.NewScope(ctx)
	a := gears.NewArray[int](s, 100).Named("a")
	first := s.Go(gears.Func("first", func(c *gears.Context) error {
		c.Go(gears.Func("child", idle, a.Range(2, 5).InOut()).Iterate(30, 2))
		c.Goto(gears.Func("then", idle))
		return nil
	}, a.InOut()))
	s.Go(gears.Func("bad", func(*gears.Context) error { runtime.Goexit(); return nil }, a.Out()).Iterate(1).After(first))
	s.Go(gears.Func("needy", idle, a.In()))
	_ = s.Wait(ctx) // its failure is among the events
	cancel()
	s.Go(gears.Func("late", idle))
	_ = rt.Close()
	want := []string{
		"first parent= continues=false indices=0 skipped=false failed=false a{0 0 0 0} r=true w=true",
		"child parent=first continues=false indices=60 skipped=false failed=false a{2 0 5 1} r=true w=true",
		"then parent=first continues=true indices=0 skipped=false failed=false",
		"bad parent= continues=false indices=1 skipped=false failed=true after first a{0 0 0 0} r=false w=true",
		"needy parent= continues=false indices=0 skipped=true failed=true a{0 0 0 0} r=true w=false",
		"late parent= continues=false indices=0 skipped=true failed=true",
	}
	if !slices.Equal(got, want) || indices != 61 {
		t.Errorf("chunks covered %d indices, and the events were\n%s", indices, strings.Join(got, "\n"))
	}
}

func TestMetaGearsNestInTheOrderOfTheirOptions(t *testing.T) {
	var got string
	around := func(before, after string) gears.Option {
		return gears.WithMetaGear(gears.MetaGear{Before: func(*gears.Event) { got += before }, After: func(*gears.Event) { got += after }})
	}
	rt, ctx := start(t, around("(", ")"), gears.WithMetaGear(gears.MetaGear{}), around("[", "]"))
	rt.Go(gears.Func("body", func(*gears.Context) error { got += "body"; return nil }))
	if must(t, rt.Wait(ctx)); got != "([body])" {
		t.Errorf("got %s", got)
	}
}

func TestAMetaGearThatPanicsIsTurnedOffAndHarmsNothing(t *testing.T) {
	var calls, seen atomic.Int64
	bad := func(*gears.Event) { calls.Add(1); panic(errPlanted) }
	rt, ctx := start(t, gears.WithMetaGear(gears.MetaGear{Before: bad, After: bad}), gears.WithMetaGear(gears.MetaGear{After: func(*gears.Event) { seen.Add(1) }}))
	v := gears.NewValue(rt, 0)
	for range 5 {
		rt.Go(gears.Func("add", func(c *gears.Context) error { *v.Write(c)++; return nil }, v.InOut()))
	}
	if got, err := v.Get(ctx); got != 5 || err != nil || calls.Load() != 1 || seen.Load() != 5 {
		t.Errorf("got %d, %v; the meta gears had %d and %d calls", got, err, calls.Load(), seen.Load())
	}
	if err := rt.Close(); !errors.Is(err, gears.ErrPanic) || !errors.Is(err, errPlanted) || !strings.Contains(err.Error(), `gear "add"`) {
		t.Errorf("Close returned %v", err)
	}
}

func TestAMetaGearThatBlocksHoldsUpOnlyItsWorker(t *testing.T) {
	held, resume := make(chan struct{}), make(chan struct{})
	rt, ctx := start(t, gears.WithCPUs(2), gears.WithMetaGear(gears.MetaGear{Before: func(e *gears.Event) {
		if e.Name == "held" {
			close(held)
			<-resume
		}
	}}))
	rt.Go(gears.Func("held", idle))
	<-held
	rt.Go(gears.Func("free", func(*gears.Context) error { close(resume); return nil }))
	must(t, rt.Wait(ctx))
}

func TestAMetaGearThatExitsEndsTheProcess(t *testing.T) {
	if os.Getenv("EXIT_IN_META_GEAR") != "" {
		rt, ctx := start(t, gears.WithMetaGear(gears.MetaGear{After: func(*gears.Event) { runtime.Goexit() }}))
		rt.Go(gears.Func("victim", idle))
		must(t, rt.Wait(ctx))
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "EXIT_IN_META_GEAR=1")
	out, err := child.CombinedOutput()
	if child.ProcessState == nil {
		t.Skip("the test cannot run itself, as under an emulator:", err)
	}
	if err == nil || !bytes.Contains(out, []byte(`a meta gear called runtime.Goexit, as t.Fatal does, for gear "victim"`)) {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestAnOrdinaryLoggerGetsOnlyTheGearsThatFail(t *testing.T) {
	var out bytes.Buffer
	rt, ctx := start(t, gears.WithLogger(zerolog.New(zerolog.SyncWriter(&out))))
	v := gears.NewValue(rt, 0)
	rt.Go(gears.Func("good", idle, v.InOut()))
	rt.Go(gears.Func("bad", func(*gears.Context) error { return errPlanted }, v.InOut()))
	rt.Go(gears.Func("needy", idle, v.In()))
	_ = rt.Wait(ctx) // the log has the failure
	if got := out.String(); strings.Count(got, `"gear":`) != 1 || !strings.Contains(got, `"level":"warn","gear":"bad"`) {
		t.Error(got)
	}
}

func TestTheAuditCanFail(t *testing.T) {
	a, e := audit.New(), &gears.Event{ID: 1, Together: 1}
	a.Before(e)
	a.After(e)
	must(t, a.Check(gears.Stats{Gears: 1}))
	if a.Check(gears.Stats{Gears: 2}) == nil {
		t.Error("a gear that was never reported goes unnoticed")
	}
	if a.After(e); a.Check(gears.Stats{Gears: 2}) == nil {
		t.Error("a gear that is reported twice goes unnoticed")
	}
}
