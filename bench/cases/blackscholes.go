package cases

import (
	"math"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/gears"
)

// The market is also in peers/cuda.cu.
const rate, volatility = 0.02, 0.3

func blackScholesCases() []harness.Case {
	return withBackToBack(gpuCase(harness.Case{
		Name: "gpu/blackscholes", Work: "blackscholes",
		Sizes: []int{1 << 25}, Sweep: arraySweep,
		Problem: blackScholesProblem, Ours: onGPU(residentBlackScholes),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.9, Program: cuda}, {Name: "cuda-fast-math", Program: cuda}},
	}))
}

// The input is all the spots, strikes, then years; the result all the calls, then puts.
func blackScholesProblem(n, _ int) harness.Problem {
	ranges := [...]struct{ low, high float64 }{{50, 150}, {50, 150}, {0.25, 5}}
	values := random(3*n, func(i int, bits uint64) float32 {
		r := ranges[i/n]
		return float32(r.low + (r.high-r.low)*float64(bits)*0x1p-64)
	})
	return harness.Problem{Input: harness.Bytes(values), Check: within(1e-3, 2*n, func(i int) float64 {
		spot, strike, years := float64(values[i%n]), float64(values[n+i%n]), float64(values[2*n+i%n])
		deviation, owed := volatility*math.Sqrt(years), strike*math.Exp(-rate*years)
		d := math.Log(spot/owed)/deviation + deviation/2
		call := (spot*math.Erfc(-d/math.Sqrt2) - owed*math.Erfc((deviation-d)/math.Sqrt2)) / 2
		if i < n {
			return call
		}
		return call - spot + owed
	})}
}

func residentBlackScholes(s *trialScope, n int, input []byte) (harness.Trial, error) {
	values := harness.Values[float32](input)
	spot, strike, years := gears.FromSlice(s, values[:n]), gears.FromSlice(s, values[n:2*n]), gears.FromSlice(s, values[2*n:])
	call, put := gears.NewArray[float32](s, n), gears.NewArray[float32](s, n)
	market := option.Market{Rate: rate, Volatility: volatility}
	return harness.Trial{
		Start:  func() error { s.Go(option.Price(market, spot, strike, years, call, put)); return nil },
		Result: resultOf(call, put),
	}, nil
}
