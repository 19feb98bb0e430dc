package trace_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
	"github.com/gogears/gogears/internal/trace"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record returns the trace of a program.
func record(t rapid.TB, program func(*gears.Runtime), options ...gears.Option) *trace.Trace {
	r := trace.NewRecorder(3, trace.Budget)
	rt, err := gears.New(append(options, gears.WithCPUs(3), gears.WithMetaGear(gears.MetaGear{After: func(e *gears.Event) { r.After((*meta.Event)(e)) }, Timed: true}))...)
	must(t, err)
	program(rt)
	ending, _ := t.(interface{ Context() context.Context })
	must(t, rt.Wait(ending.Context()))
	must(t, rt.Close())
	return r.Trace([]string{"simulated"}, true)
}

func idle(*gears.Context) error { return nil }

var nothing = cudaworker.Library("nothing", func(*cudaworker.Call) error { return nil })

const width, height, arrays = 6, 4, 3

// An element is the sequential model: it knows its last writer, and the readers since.
type element struct {
	writer  string
	readers []string
}

func (e *element) use(gear string, writes bool, follows map[string]bool) {
	if e.writer != "" {
		follows[e.writer] = true
	}
	if !writes {
		e.readers = append(e.readers, gear)
		return
	}
	for _, reader := range e.readers {
		follows[reader] = true
	}
	*e = element{writer: gear}
}

// drawUse picks all or a tile of an array, and applies that to the model.
func drawUse(t *rapid.T, gear string, a *gears.Array[int32], model *[height][width]element, follows map[string]bool) gears.Arg {
	x, y, w, h := 0, 0, width, height
	if rapid.Bool().Draw(t, "a view") {
		x, y = rapid.IntRange(0, width-1).Draw(t, "x"), rapid.IntRange(0, height-1).Draw(t, "y")
		w, h = rapid.IntRange(1, width-x).Draw(t, "width"), rapid.IntRange(1, height-y).Draw(t, "height")
		a = a.Tile(x, y, x+w, y+h)
	}
	mode := rapid.IntRange(0, 2).Draw(t, "mode")
	for i := range w * h {
		model[y+i/w][x+i%w].use(gear, mode > 0, follows)
	}
	return [...]gears.Arg{a.In(), a.Out(), a.InOut()}[mode]
}

func TestDependenciesAreThoseOfASequentialRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]map[string]bool{}
		got := record(t, func(rt *gears.Runtime) {
			s := rt.Scope
			if rapid.Bool().Draw(t, "in a private scope") {
				s = rt.NewScope(t.Context())
			}
			var data [arrays]*gears.Array[int32]
			var model [arrays][height][width]element
			for i := range data {
				data[i] = gears.NewArray[int32](s, width, height)
			}
			var tasks []gears.Task
			for i := range rapid.IntRange(1, 30).Draw(t, "gears") {
				name, follows := strconv.Itoa(i), map[string]bool{}
				var args []gears.Arg
				for a := range data {
					if rapid.Bool().Draw(t, "used") {
						args = append(args, drawUse(t, name, data[a], &model[a], follows))
					}
				}
				g := gears.Func(name, idle, args...)
				switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
				case kind == 3:
					g = g.Iterate(50)
				case kind == 4:
					g = g.GPU(nothing).On(gears.GPU)
				case kind == 5 && i > 0:
					first := rapid.IntRange(0, i-1).Draw(t, "after")
					g, follows[strconv.Itoa(first)] = g.After(tasks[first]), true
				}
				tasks, want[name] = append(tasks, s.Go(g)), follows
			}
			must(t, s.Wait(t.Context()))
		}, cudaworker.IfPresent(simcuda.New(simcuda.Config{}).Option())).Follows()
		for name := range want {
			if got[name] == nil || !maps.Equal(got[name], want[name]) {
				t.Fatalf("gear %s follows %v, want %v", name, got[name], want[name])
			}
		}
	})
}

func describe(follows map[string]map[string]bool) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(follows)) {
		lines = append(lines, fmt.Sprint(name, slices.Sorted(maps.Keys(follows[name]))))
	}
	return strings.Join(lines, " ")
}

func TestFamiliesAndLateProducers(t *testing.T) {
	got := describe(record(t, func(rt *gears.Runtime) {
		v, late := gears.NewValue(rt, 0), gears.EmptyValue[int](rt)
		rt.Go(gears.Func("consumer", idle, late.In()))
		rt.Go(gears.Func("parent", func(c *gears.Context) error {
			c.Go(gears.Func("left", idle))
			c.Go(gears.Func("right", func(c *gears.Context) error { c.Go(gears.Func("grandchild", idle)); return nil }))
			c.Goto(gears.Func("then", func(c *gears.Context) error { c.Go(gears.Func("youngest", idle)); return nil }))
			return nil
		}, v.InOut()))
		rt.Go(gears.Func("producer", idle, v.In(), late.Out()))
	}).Follows())
	want := "consumer[producer] grandchild[right] left[parent] parent[] producer[parent youngest] right[parent] then[grandchild left] youngest[then]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// A collected data gear's address soon serves another.
func TestDataGearsAreNotMistakenForDeadOnes(t *testing.T) {
	got := record(t, func(rt *gears.Runtime) {
		for i := range 300 {
			rt.Go(gears.Func(strconv.Itoa(i), idle, gears.NewValue(rt, 0).InOut()))
			if i%100 == 0 {
				must(t, rt.Wait(t.Context()))
				runtime.GC()
			}
		}
	})
	for name, follows := range got.Follows() {
		if len(follows) > 0 {
			t.Fatalf("%s follows %v", name, follows)
		}
	}
}

func TestAMixedProgramHasItsTracksArrowsAndBytes(t *testing.T) {
	got := record(t, func(rt *gears.Runtime) {
		a := gears.NewArray[int32](rt, 256).Named("a")
		touch := func(c *gears.Context) error { a.Write(c); return nil }
		rt.Go(gears.Func("fill", touch, a.Out()))
		rt.Go(nothing.With(a.InOut()))
		rt.Go(gears.Func("check", touch, a.InOut()))
	}, cudaworker.Required(simcuda.New(simcuda.Config{}).Option()))

	events := trace.Parse(t, got.Text(t, trace.JSON))
	tracks, arrows := map[int]string{}, map[int]string{}
	// barAt is the bar to which a viewer binds an end of an arrow.
	barAt := func(end trace.ChromeEvent) string {
		i := slices.IndexFunc(events, func(e trace.ChromeEvent) bool {
			return e.Ph == "X" && e.Tid == end.Tid && e.Ts <= end.Ts && end.Ts <= e.Ts+e.Dur
		})
		return events[i].Name + " on " + strings.TrimRight(tracks[end.Tid], " 0123")
	}
	for _, e := range events {
		switch {
		case e.Name == "thread_name":
			tracks[e.Tid] = e.Args.Name
		case e.Ph == "s":
			arrows[e.ID] = barAt(e)
		case e.Ph == "f":
			arrows[e.ID] += " > " + barAt(e)
		}
	}
	want := []string{"a on upload > nothing on stream", "fill on worker > nothing on stream", "nothing on stream > a on download", "nothing on stream > check on worker"}
	if got := slices.Sorted(maps.Values(arrows)); !slices.Equal(got, want) {
		t.Errorf("the arrows are %q", got)
	}
	for format, patterns := range map[trace.Format][]string{
		trace.JSON:    {`"GPU 1: simulated"`},
		trace.DOT:     {`g0 -> g1 \[style=solid, label=" a"`, `g1 \[label="nothing\\nGPU 1, `},
		trace.Summary: {`\nnothing +GPU 1 +1 .* 1 KiB +1 KiB\n`, `\nupload +a +GPU 1 +1 +- +1 KiB`, `fill → nothing → check`},
	} {
		for _, pattern := range patterns {
			if text := got.Text(t, format); !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%s is not in\n%s", pattern, text)
			}
		}
	}
}
