package cases

import (
	"context"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/parallel"
)

// eightSteps are four products, each followed by a sum. All are exact on [randomLevels].
var eightSteps = [...]struct{ factor, term float32 }{{2, 3}, {0.5, -7}, {3, 1}, {-1, 100}}

func spawnEightSteps(o gears.Owner, a *gears.Array[float32]) {
	for _, step := range eightSteps {
		gears.Go(o, timesGear(step.factor, a).Iterate(a.Len()))
		gears.Go(o, plusGear(step.term, a).Iterate(a.Len()))
	}
}

func eightStepsProblem(n, calls int) harness.Problem {
	values := randomLevels(n)
	return harness.Problem{
		Input: harness.Bytes(values),
		Check: exactly(n, func(i int) float32 {
			x := values[i]
			for range calls {
				for _, step := range eightSteps {
					x = float32(x*step.factor) + step.term
				}
			}
			return x
		}),
	}
}

func cpuFusedCase() harness.Case {
	return harness.Case{
		Name: "cpu/fused", Work: "fused",
		Sizes: []int{1 << 27}, Sweep: arraySweep, Warm: true,
		Problem: eightStepsProblem, Ours: onCPU(eightGears),
		Peers: []harness.Peer{{Name: "goloops", Target: 3, Open: eightLoops}},
	}
}

func eightGears(s *trialScope, n int, input []byte) (harness.Trial, error) {
	values := make([]float32, n)
	return harness.Trial{
		Reset: func() error { copy(values, harness.Values[float32](input)); return nil },
		Start: func() (err error) {
			a := gears.FromSlice(s, values)
			spawnEightSteps(s, a)
			values, err = a.Take(context.Background())
			return err
		},
		Result: func() ([]byte, error) { return harness.Bytes(values), nil },
	}, nil
}

func eightLoops(n int, input []byte) (harness.Trial, error) {
	values := make([]float32, n)
	return harness.Trial{
		Reset: func() error { copy(values, harness.Values[float32](input)); return nil },
		Start: func() error {
			for _, step := range eightSteps {
				parallel.For(n, 1<<16, func(lo, hi int) {
					part, factor := values[lo:hi], step.factor
					for i := range part {
						part[i] *= factor
					}
				})
				parallel.For(n, 1<<16, func(lo, hi int) {
					part, term := values[lo:hi], step.term
					for i := range part {
						part[i] += term
					}
				})
			}
			return nil
		},
		Result: func() ([]byte, error) { return harness.Bytes(values), nil },
	}, nil
}
