package cases

import (
	"math"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/gears"
)

// The market is also in peers/cuda.cu and peers/gcc.cpp.
const rate, volatility = 0.02, 0.3

func blackScholesCases() []harness.Case {
	return withBackToBack(gpuCase(harness.Case{
		Name: "gpu/blackscholes", Work: "blackscholes",
		Sizes: []int{1 << 25}, Sweep: arraySweep,
		Problem: blackScholesProblem, Ours: onGPU(residentBlackScholes),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.9, Program: cuda}, {Name: "cuda-fast-math", Program: cuda}},
	}))
}

func cpuBlackScholesCase() harness.Case {
	return harness.Case{
		Name: "cpu/blackscholes", Work: "cpu-blackscholes",
		Sizes: []int{1 << 20}, Sweep: []int{1000, 100_003, 10_000_019},
		Problem: blackScholesProblem, Ours: onCPU(residentBlackScholes),
		Peers: []harness.Peer{{Name: "goloops", Target: 8, Open: loopBlackScholes}, gccPeer(1)},
	}
}

// The input is all the spots, strikes, then years; the result all the calls, then puts.
func blackScholesProblem(n, _ int) harness.Problem {
	ranges := [...]struct{ low, high float64 }{{50, 150}, {50, 150}, {0.25, 5}}
	values := random(3*n, func(i int, bits uint64) float32 {
		r := ranges[i/n]
		return float32(r.low + (r.high-r.low)*float64(bits)*0x1p-64)
	})
	return harness.Problem{Input: harness.Bytes(values), Check: within(1e-3, 2*n, func(i int) float64 {
		call, put := optionPrices(values[i%n], values[n+i%n], values[2*n+i%n])
		if i < n {
			return call
		}
		return put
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

// loopBlackScholes uses the standard library, which has these functions in float64 only.
func loopBlackScholes(n int, input []byte) (harness.Trial, error) {
	values, prices := harness.Values[float32](input), make([]float32, 2*n)
	return loopTrial(prices, n, 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			call, put := optionPrices(values[i], values[n+i], values[2*n+i])
			prices[i], prices[n+i] = float32(call), float32(put)
		}
	}), nil
}

func optionPrices(spot, strike, years float32) (call, put float64) {
	s, t := float64(spot), float64(years)
	deviation, owed := volatility*math.Sqrt(t), float64(strike)*math.Exp(-rate*t)
	d := math.Log(s/owed)/deviation + deviation/2
	call = (s*math.Erfc(d*(-1/math.Sqrt2)) - owed*math.Erfc((deviation-d)*(1/math.Sqrt2))) / 2
	return call, call - s + owed
}
