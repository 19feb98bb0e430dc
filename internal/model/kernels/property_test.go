package kernels

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "120"); err != nil {
		panic(err)
	}
	m.Run()
}

func start(t rapid.TB, options ...gears.Option) *gears.Runtime {
	rt, err := audit.Start(t, options...)
	if err != nil {
		t.Fatal(err)
	}
	return rt
}

// finish closes a runtime, and adds its counters to total.
func finish(t rapid.TB, rt *gears.Runtime, total *gears.Stats) {
	stats := rt.Stats()
	total.Gears, total.Fused, total.Launches = total.Gears+stats.Gears, total.Fused+stats.Fused, total.Launches+stats.Launches
	total.Evictions += stats.Evictions
	if err := rt.Close(); err != nil && !t.Failed() {
		t.Fatal(err)
	}
}

func must(t rapid.TB, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func TestCPU(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		p := programs([][2]int{{1100, 1}, {7, 3}, {129, 37}, {64, 96}, {3001, 3}}, gears.Anywhere).Draw(t, "program")
		rt := start(t, gears.WithCPUs(rapid.IntRange(1, 6).Draw(t, "workers")))
		defer finish(t, rt, &total)
		must(t, p.check(rt, newSequential(p)))
	})
	if t.Logf("%d of %d gears were fused", total.Fused, total.Gears); total.Fused == 0 {
		t.Error("no gear was fused")
	}
}

// A model that is wrong in one element, or blames another gear, must not pass.
func TestTheCheckCanFail(t *testing.T) {
	p := program{Width: 1500, Height: 1, Steps: []step{{Action: gated, Calls: []call{{Kernel: "scale"}, {Kernel: "add", B: 2, Out: 1}}}}}
	for name, plant := range map[string]func(*sequential){
		"value":   func(m *sequential) { m.arrays[2][1499]++ },
		"failure": func(m *sequential) { m.blamed[0] = []string{"trip"} },
	} {
		rt, m := start(t), newSequential(p)
		if plant(m); p.check(rt, m) == nil {
			t.Errorf("a planted %s went unnoticed", name)
		}
		must(t, rt.Close())
	}
}

// Followers with no edges among them end in any order, and their Contexts are
// reused. This is for the race detector.
func TestFollowersEndOnDifferentWorkers(t *testing.T) {
	const n, followers, rounds = 1100, 24, 100
	rt := start(t, gears.WithCPUs(4))
	defer finish(t, rt, new(gears.Stats))
	a := gears.NewArray[uint32](rt, n)
	var outs [followers]*gears.Array[uint32]
	for i := range outs {
		outs[i] = gears.NewArray[uint32](rt, n)
	}
	for round := range uint32(rounds) {
		together(rt, a, func() {
			rt.Go(fillGear(round, a).Iterate(n))
			for _, out := range outs {
				rt.Go(addGear(a, a, out).Iterate(n))
			}
		})
		if got, err := outs[round%followers].Get(t.Context()); err != nil || got[0] != 4*round {
			t.Fatalf("round %d gave a wrong value, or the error %v", round, err)
		}
	}
	if rt.Stats().Fused == 0 {
		t.Error("no gear was fused")
	}
}
