package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/gears/gmath"
)

// A book is a list of options and, once they are known, their prices.
type book struct {
	market              option.Market
	spot, strike, years []float32
	call, put           []float32
}

func randomBook(n int) *book {
	b := &book{market: option.Market{Rate: 0.02, Volatility: 0.3}}
	b.spot, b.strike, b.years = make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range n {
		u := gmath.Random(bookSeed, uint64(i), 0).Uniform32()
		b.spot[i], b.strike[i], b.years[i] = gmath.FMA(u[0], 100, 50), gmath.FMA(u[1], 100, 50), gmath.FMA(u[2], 4.75, 0.25)
	}
	return b
}

// exact is the textbook formula, in float64.
func (b *book) exact(i int) (call, put float64) {
	s, k, t := float64(b.spot[i]), float64(b.strike[i]), float64(b.years[i])
	r, v := float64(b.market.Rate), float64(b.market.Volatility)
	cdf := func(d float64) float64 { return math.Erfc(-d/math.Sqrt2) / 2 }
	d1 := (math.Log(s/k) + (r+v*v/2)*t) / (v * math.Sqrt(t))
	call = s*cdf(d1) - k*math.Exp(-r*t)*cdf(d1-v*math.Sqrt(t))
	return call, call - s + k*math.Exp(-r*t)
}

// tolerance is the rounding error allowed in a price, as a fraction of spot plus strike.
const tolerance = 5e-7

// checkFormula compares every price with float64, and returns the largest difference.
func (b *book) checkFormula() (worst float64, err error) {
	for i := range b.spot {
		call, put := b.exact(i)
		off := max(math.Abs(float64(b.call[i])-call), math.Abs(float64(b.put[i])-put))
		if math.IsNaN(off) || off > tolerance*float64(b.spot[i]+b.strike[i]) {
			return 0, fmt.Errorf("option %d: call %v and put %v, but float64 gives %v and %v", i, b.call[i], b.put[i], call, put)
		}
		worst = max(worst, off)
	}
	return worst, nil
}

// checkSimulation compares the prices of option i with its batches.
func (b *book) checkSimulation(i int, batches []option.Batch) error {
	// A payoff too rare to have been drawn is missing from the standard error as well.
	unseen := float64(b.spot[i]) / float64(len(batches)*option.BatchPaths)
	check := func(kind string, price float32, e option.Estimate) error {
		if math.Abs(float64(price)-e.Price) <= 5*e.Error+unseen {
			return nil
		}
		return fmt.Errorf("option %d: the %s is %v, but simulation gives %.6g ± %.2g", i, kind, price, e.Price, e.Error)
	}
	call, put := option.Estimates(batches)
	return errors.Join(check("call", b.call[i], call), check("put", b.put[i], put))
}
