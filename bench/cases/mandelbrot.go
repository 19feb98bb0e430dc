package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/parallel"
)

func mandelbrotCase() harness.Case {
	return harness.Case{
		Name: "cpu/mandelbrot", Work: "mandelbrot",
		Sizes: []int{1024}, Sweep: []int{37, 250, 2000},
		Problem: mandelbrotProblem, Ours: onCPU(ourMandelbrot),
		Peers: []harness.Peer{{Name: "goloops", Target: 4, Open: loopMandelbrot}},
	}
}

// The input is the width of a pixel, in a square of side 3 around the set.
func mandelbrotProblem(side, _ int) harness.Problem {
	pixel, want := 3/float32(side), make([]int32, side*side)
	parallel.For(side, 1, mandelbrotRows(want, side, pixel))
	return harness.Problem{
		Input: harness.Bytes([]float32{pixel}),
		Check: exactly(len(want), func(i int) int32 { return want[i] }),
	}
}

func mandelbrotRows(counts []int32, side int, pixel float32) func(lo, hi int) {
	return func(lo, hi int) {
		for y := lo; y < hi; y++ {
			row := counts[y*side:][:side]
			for x := range row {
				row[x] = escape(x, y, pixel)
			}
		}
	}
}

func ourMandelbrot(s *trialScope, side int, input []byte) (harness.Trial, error) {
	pixel, counts := harness.Values[float32](input)[0], gears.NewArray[int32](s, side, side)
	return harness.Trial{
		Start:  func() error { s.Go(mandelbrotGear(counts, pixel).Iterate(side, side)); return nil },
		Result: resultOf(counts),
	}, nil
}

func loopMandelbrot(side int, input []byte) (harness.Trial, error) {
	counts := make([]int32, side*side)
	return loopTrial(counts, side, 2, mandelbrotRows(counts, side, harness.Values[float32](input)[0])), nil
}
