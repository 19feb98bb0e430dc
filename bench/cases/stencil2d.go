package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func stencil2DCases() []harness.Case {
	return withBackToBack(gpuCase(harness.Case{
		Name: "gpu/stencil2d", Work: "stencil2d",
		Sizes: []int{8192}, Sweep: []int{37, 1000, 4099},
		Problem: stencil2DProblem, Ours: onGPU(residentStencil2D),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.9, Modes: []string{"1-row", "4-rows"}, Program: cuda}},
	}))
}

func stencil2DProblem(side, _ int) harness.Problem {
	in := randomLevels(side * side)
	at := func(x, y int) float32 { return in[min(max(y, 0), side-1)*side+min(max(x, 0), side-1)] }
	return harness.Problem{Input: harness.Bytes(in), Check: exactly(len(in), func(i int) float32 {
		x, y := i%side, i/side
		return (at(x-1, y) + at(x+1, y) + at(x, y-1) + at(x, y+1)) / 4
	})}
}

func residentStencil2D(s *trialScope, side int, input []byte) (harness.Trial, error) {
	in, out := gears.FromSlice(s, harness.Values[float32](input), side, side), gears.NewArray[float32](s, side, side)
	return harness.Trial{
		Start:  func() error { s.Go(smoothGear(in, out).Iterate(side, side)); return nil },
		Result: resultOf(out),
	}, nil
}
