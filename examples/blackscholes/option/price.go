// Package option prices European options under the Black-Scholes model, by formula and by
// Monte Carlo simulation.
package option

import (
	"math"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

//go:generate go tool gearsc

// Market is what all the options share. Both figures are yearly: 0.05 is 5%.
type Market struct{ Rate, Volatility float32 }

// Price returns a gear that sets call[i] and put[i] for each option i of spot. Spots and strikes
// must be positive, and the years to expiry zero or more.
func Price(m Market, spot, strike, years, call, put *gears.Array[float32]) gears.Gear {
	return priceGear(m, spot, strike, years, call, put).Iterate(spot.Len())
}

//gears:kernel
func price(i gears.Index, m Market, spot, strike, years, call, put []float32) {
	s := spot[i.X]
	deviation, owed := m.horizon(strike[i.X], years[i.X])
	d1 := gmath.FMA(0.5, deviation, gmath.Log(s/owed)/deviation)
	below1, above1 := normal(d1)
	below2, above2 := normal(d1 - deviation)
	call[i.X] = gmath.FMA(s, below1, -owed*below2)
	put[i.X] = gmath.FMA(owed, above2, -s*above1)
}

// horizon returns the standard deviation of the log price at expiry, and the strike's present
// value. The deviation is never quite zero, so an expired option comes out at its payoff.
func (m Market) horizon(strike, years float32) (deviation, owed float32) {
	return gmath.FMA(gmath.Abs(m.Volatility), gmath.Sqrt(years), 0x1p-60), strike * gmath.Exp(-m.Rate*years)
}

// normal returns the chances that a standard normal variable is below and above d. The smaller is
// computed directly, so options far out of the money keep their digits.
func normal(d float32) (below, above float32) {
	tail := 0.5 * gmath.Erfc(gmath.Abs(d*(1/math.Sqrt2)))
	if d < 0 {
		return tail, 1 - tail
	}
	return 1 - tail, tail
}
