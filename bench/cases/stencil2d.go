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

func cpuStencil2DCases() []harness.Case {
	return withBackToBack(harness.Case{
		Name: "cpu/stencil2d", Work: "cpu-stencil2d",
		Sizes: []int{512}, Sweep: []int{37, 256, 1000, 4099},
		Problem: stencil2DProblem, Ours: onCPU(residentStencil2D),
		Peers: []harness.Peer{{Name: "goloops", Target: 4, Open: loopStencil2D}, gccPeer(0)},
	})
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

// loopStencil2D keeps the edges out of its inner loop.
func loopStencil2D(side int, input []byte) (harness.Trial, error) {
	in, out, last := harness.Values[float32](input), make([]float32, side*side), side-1
	return loopTrial(out, side, 1+1<<14/side, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			row := in[y*side:][:side]
			up, down, to := in[max(y-1, 0)*side:][:len(row)], in[min(y+1, last)*side:][:len(row)], out[y*side:][:len(row)]
			for x := 1; x < len(row)-1; x++ {
				to[x] = 0.25 * (row[x-1] + row[x+1] + up[x] + down[x])
			}
			for _, x := range [...]int{0, last} {
				to[x] = 0.25 * (row[max(x-1, 0)] + row[min(x+1, last)] + up[x] + down[x])
			}
		}
	}), nil
}
