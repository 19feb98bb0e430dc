package option_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
)

type contract struct {
	market              option.Market
	spot, strike, years float32
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// value prices one option both ways.
func (c contract) value(t *testing.T, rt *gears.Runtime, device gears.Device) (call, put float32, batches []option.Batch) {
	t.Helper()
	one := func(v float32) *gears.Array[float32] { return gears.FromSlice(rt, []float32{v}) }
	calls, puts, all := one(-1), one(-1), gears.NewArray[option.Batch](rt, 200, 1)
	rt.Go(option.Price(c.market, one(c.spot), one(c.strike), one(c.years), calls, puts).On(device))
	rt.Go(option.Simulate(c.market, one(c.spot), one(c.strike), one(c.years), all, 7).On(device))
	return must(calls.Take(t.Context()))[0], must(puts.Take(t.Context()))[0], must(all.Take(t.Context()))
}

// known holds prices from a 30-digit numerical integration of the discounted payoff.
var known = []struct {
	contract
	call, put float64
}{
	{contract{option.Market{Rate: 0.05, Volatility: 0.2}, 100, 100, 1}, 10.45058357, 5.573526022},
	{contract{option.Market{Rate: 0.1, Volatility: 0.2}, 42, 40, 0.5}, 4.759422393, 0.8085993729},
	{contract{option.Market{Rate: -0.01, Volatility: 0.45}, 30, 55, 4}, 4.880802641, 32.12539522},
	{contract{option.Market{Rate: 0.02, Volatility: 0.15}, 50, 100, 0.5}, 6.57951094e-11, 49.00498337},
	{contract{option.Market{Rate: 0.02, Volatility: 0.15}, 200, 100, 0.5}, 100.9950166, 3.635119602e-11},
	// With no time or no volatility, an option is worth its discounted payoff.
	{contract{option.Market{Rate: 0.05, Volatility: 0.2}, 110, 100, 0}, 10, 0},
	{contract{option.Market{Rate: 0.05, Volatility: 0.2}, 100, 100, 0}, 0, 0},
	{contract{option.Market{Rate: 0.05, Volatility: 0}, 80, 100, 2}, 0, 100*math.Exp(-0.1) - 80},
}

func TestKnownPrices(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for _, k := range known {
			call, put, batches := k.value(t, rt, gears.Anywhere)
			check := func(kind string, got float32, e option.Estimate, want float64) {
				// The bound is relative, so it also holds options far out of the money to their digits.
				if near := math.Abs(float64(got)-want) <= 2e-4*want; !near {
					t.Errorf("%+v: the %s is %v, want %v", k.contract, kind, got, want)
				}
				if near := math.Abs(e.Price-want) <= 4*e.Error+1e-4; !near || e.Error > 0.5 {
					t.Errorf("%+v: the simulated %s is %+v, want %v", k.contract, kind, e, want)
				}
			}
			simulatedCall, simulatedPut := option.Estimates(batches)
			check("call", call, simulatedCall, k.call)
			check("put", put, simulatedPut, k.put)
		}
	})
}

func TestGPUGivesTheBitsOfTheCPU(t *testing.T) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer rt.Close()
	for _, k := range known {
		call, put, batches := k.value(t, rt, gears.CPU)
		if c, p, b := k.value(t, rt, gears.GPU); c != call || p != put || !slices.Equal(b, batches) {
			t.Errorf("%+v: the GPU gives %v, %v, %v; the CPU %v, %v, %v", k.contract, c, p, b[0], call, put, batches[0])
		}
	}
}

func BenchmarkPrice(b *testing.B) {
	rt := must(gears.New(gears.WithPreferred(gears.GPU), cudaworker.IfPresent()))
	defer rt.Close()
	n := 1 << 20
	if _, err := rt.GPU(); err == nil {
		n = 1 << 26
	}
	ramp := func(low, high float32, period int) *gears.Array[float32] {
		values := make([]float32, n)
		for i := range values {
			values[i] = low + (high-low)*float32(i%period)/float32(period)
		}
		return gears.FromSlice(rt, values)
	}
	gear := option.Price(option.Market{Rate: 0.02, Volatility: 0.3}, ramp(50, 150, 97), ramp(50, 150, 31), ramp(0.25, 5, 13),
		gears.NewArray[float32](rt, n), gears.NewArray[float32](rt, n))
	run := func(times int) {
		for range times {
			rt.Go(gear)
		}
		must(0, rt.Wait(b.Context()))
	}
	run(1)
	b.SetBytes(int64(5 * 4 * n))
	b.ResetTimer()
	run(b.N)
	b.StopTimer()
}
