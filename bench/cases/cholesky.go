package cases

import (
	"context"
	"fmt"
	"math"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/cholesky/tiled"
	"github.com/gogears/gogears/gears"
)

// choleskyTiles, along a side, is also in peers/cholesky.cu.
const choleskyTiles = 8

func choleskyCase() harness.Case {
	return gpuCase(harness.Case{
		Name: "gpu/cholesky", Work: "cholesky",
		Sizes: []int{16384}, Sweep: []int{2000, 8192},
		Problem: choleskyProblem, Ours: onGPU(residentCholesky),
		Peers: []harness.Peer{{Name: "cudastf", Target: 1, Program: cudaCholesky}, {Name: "cusolver", Program: cudaCholesky}},
	})
}

// The input is a weight for each column. The matrix w[i] w[j] (min(i, j) + 1) has a factor
// whose column j is w[j] down to the diagonal, and the result is the sums of those columns.
func choleskyProblem(n, _ int) harness.Problem {
	weights := random(n, func(_ int, bits uint64) float64 { return 1 + float64(bits>>11)/(1<<53) })
	return harness.Problem{
		Input: harness.Bytes(weights),
		Check: every(n, func(got []float64, j int) error {
			if want := float64(j+1) * weights[j]; !(math.Abs(got[j]/want-1) < 1e-6) {
				return fmt.Errorf("got %v, want %v", got[j], want)
			}
			return nil
		}),
	}
}

func residentCholesky(s *trialScope, n int, input []byte) (harness.Trial, error) {
	weights, m := gears.FromSlice(s, harness.Values[float64](input)), tiled.New(s, n, (n+choleskyTiles-1)/choleskyTiles)
	s.verdicts = 4 * choleskyTiles
	return harness.Trial{
		Reset: func() error {
			for at, t := range m.All() {
				s.Go(weighGear(at.X, at.Y, weights, t).Iterate(t.Shape().X, t.Shape().Y).On(gears.GPU))
			}
			return nil
		},
		Start: func() error { return tiled.Factor(s, m, gears.GPU) },
		Result: func() ([]byte, error) {
			sums := make([]float64, n)
			for at, t := range m.All() {
				values, err := t.Take(context.Background())
				if err != nil {
					return nil, err
				}
				for y, width := 0, t.Shape().X; y < t.Shape().Y; y++ {
					for x := max(at.Y+y-at.X, 0); x < width; x++ {
						sums[at.X+x] += values[y*width+x]
					}
				}
			}
			return harness.Bytes(sums), nil
		},
	}, nil
}
