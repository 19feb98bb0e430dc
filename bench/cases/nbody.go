package cases

import (
	"context"
	"errors"
	"slices"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/nbody/gravity"
	"github.com/gogears/gogears/gears"
)

const nbodySteps, nbodyStep = 2, 1.0 / 64

// The input is the bodies, which start at rest. The result is their velocities.
var nbodyApplication = application{
	name: "nbody", cpuSizes: []int{4096, 100, 1000, 10_007}, gpuSizes: []int{32768, 1000, 5000, 70_001},
	problem: func(n, _ int) harness.Problem {
		bodies, _ := gravity.Disc(n)
		velocities := make([]gravity.Vector, n)
		_ = plainSteps(slices.Clone(bodies), velocities)
		want := harness.Values[float32](harness.Bytes(velocities))
		return harness.Problem{Input: harness.Bytes(bodies), Check: within(1e-5, len(want), func(i int) float64 { return float64(want[i]) })}
	},
	ours: func(s *gears.Scope, _ int, input []byte) (harness.Trial, error) {
		return nbodyTrial(input, func(places []gravity.Body, speeds []gravity.Vector) error {
			bodies, velocities := gears.FromSlice(s, places), gears.FromSlice(s, speeds)
			for range nbodySteps {
				gravity.Step(s, nbodyStep, bodies, velocities)
			}
			_, first := bodies.Take(context.Background())
			_, second := velocities.Take(context.Background())
			return errors.Join(first, second)
		}), nil
	},
	plain: func(_ int, input []byte) (harness.Trial, error) { return nbodyTrial(input, plainSteps), nil },
}

func plainSteps(bodies []gravity.Body, velocities []gravity.Vector) error {
	for range nbodySteps {
		gravity.PlainStep(nbodyStep, bodies, velocities)
	}
	return nil
}

func nbodyTrial(input []byte, steps func([]gravity.Body, []gravity.Vector) error) harness.Trial {
	start := harness.Values[gravity.Body](input)
	bodies, velocities := make([]gravity.Body, len(start)), make([]gravity.Vector, len(start))
	return harness.Trial{
		Reset:  func() error { copy(bodies, start); clear(velocities); return nil },
		Start:  func() error { return steps(bodies, velocities) },
		Result: func() ([]byte, error) { return harness.Bytes(velocities), nil },
	}
}
