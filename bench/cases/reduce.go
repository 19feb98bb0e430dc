package cases

import (
	"context"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func gpuReduceCase() harness.Case {
	return gpuCase(harness.Case{
		Name: "gpu/reduce", Work: "reduce",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: reduceProblem, Ours: onGPU(residentSum),
		Peers: []harness.Peer{{Name: "cub", Target: 0.9, Program: cub}},
	})
}

// Small whole numbers of both signs have an exact sum in any order.
func reduceProblem(n, _ int) harness.Problem {
	values := random(n, func(_ int, bits uint64) float32 { return float32(bits%17) - 8 })
	var want float64
	for _, v := range values {
		want += float64(v)
	}
	return harness.Problem{Input: harness.Bytes(values), Check: exactly(1, func(int) float32 { return float32(want) })}
}

//gears:kernel
//gears:reduce gears.Sum
func sum(i gears.Index, a []float32) float32 { return a[i.X] }

// zero resets the total without moving it off the GPU.
//
//gears:kernel
func zero(_ gears.Index, total *float32) { *total = 0 }

func residentSum(s *trialScope, n int, input []byte) (harness.Trial, error) {
	a, total := gears.FromSlice(s, harness.Values[float32](input)), gears.NewValue[float32](s, 0)
	return settledIn(s, 1, harness.Trial{
		Reset: func() error { s.Go(zeroGear(total).Iterate(1)); return nil },
		Start: func() error { s.Go(sumGear(a, total).Iterate(n)); return nil },
		Result: func() ([]byte, error) {
			v, err := total.Get(context.Background())
			return harness.Bytes([]float32{v}), err
		},
	})
}
