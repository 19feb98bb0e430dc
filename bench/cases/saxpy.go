package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// saxpyFactor is also in peers/cuda.cu.
const saxpyFactor = 3

func saxpyCases() []harness.Case {
	return withBackToBack(gpuCase(harness.Case{
		Name: "gpu/saxpy", Work: "saxpy",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: saxpyProblem, Ours: onGPU(residentSaxpy),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.9, Program: cuda}},
	}))
}

// The input is x, then y.
func saxpyProblem(n, calls int) harness.Problem {
	values := randomLevels(2 * n)
	return harness.Problem{
		Input: harness.Bytes(values),
		Check: exactly(n, func(i int) float32 { return values[n+i] + float32(calls)*saxpyFactor*values[i] }),
	}
}

func residentSaxpy(s *trialScope, n int, input []byte) (harness.Trial, error) {
	values := harness.Values[float32](input)
	x, original, y := gears.FromSlice(s, values[:n]), gears.FromSlice(s, values[n:]), gears.NewArray[float32](s, n)
	return harness.Trial{
		Reset:  func() error { s.Go(restoreGear(y, original).Iterate(n)); return nil },
		Start:  func() error { s.Go(saxpyGear(saxpyFactor, x, y).Iterate(n)); return nil },
		Result: resultOf(y),
	}, nil
}
