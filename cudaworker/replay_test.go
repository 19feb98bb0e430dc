package cudaworker_test

import (
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

type addition struct {
	to    array
	k     int32
	times int
}

var additions = gears.Record(func(o gears.Owner, a addition) {
	for range a.times {
		gears.Go(o, add(a.to, a.to, a.k))
	}
})

func TestReplaysWithOtherParametersAndData(t *testing.T) {
	onBoth(t, func(r *rig) {
		a, b := gears.NewArray[int32](r, 2), gears.NewArray[int32](r, 2)
		var want [2]int32
		for round := range int32(24) {
			// Some repeat to the last bit, and others never do.
			step := addition{[...]array{a, b}[round%2], max(1, round*(round%3/2)), [...]int{5, 300}[round/12]}
			additions.Replay(r.Scope, step)
			want[round%2] += step.k * int32(step.times)
			if round%5 == 0 {
				r.must(r.Wait(r.ctx))
			}
		}
		r.want(a, []int32{want[0], want[0]})
		r.want(b, []int32{want[1], want[1]})
	})
}

func TestARepeatedReplayIsOneGraphLaunchedAsItIs(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{})
	a := gears.NewArray[int32](r, 1)
	replay := func() {
		additions.Replay(r.Scope, addition{a, 1, 12})
		r.must(r.Wait(r.ctx))
	}
	for range 4 {
		replay()
	}
	others := func() int { return sim.Calls("Launch") + sim.Calls("CreateChain") + sim.Calls("UpdateChain") }
	graphs, before := sim.Calls("LaunchChain"), others()
	for range 10 {
		replay()
	}
	if graphs = sim.Calls("LaunchChain") - graphs; graphs != 10 || others() != before {
		t.Errorf("10 replays took %d graphs and %d other calls", graphs, others()-before)
	}
	r.want(a, []int32{14 * 12})
}
