package option

import (
	"math"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

// BatchPaths is how many price paths make a Batch.
const BatchPaths = 256

// A Batch holds the mean discounted payoffs over BatchPaths random paths of one option.
type Batch struct{ Call, Put float32 }

// Simulate returns a gear that fills row y of batches, a 2-D array, with independent batches for
// option y. The result depends on seed, and not on the device.
func Simulate(m Market, spot, strike, years *gears.Array[float32], batches *gears.Array[Batch], seed uint64) gears.Gear {
	shape := batches.Shape()
	return simulateGear(m, spot, strike, years, batches, seed).Iterate(shape.X, shape.Y)
}

//gears:kernel
func simulate(i gears.Index, m Market, spot, strike, years []float32, batches gears.Grid[Batch], seed uint64) {
	deviation, owed := m.horizon(strike[i.Y], years[i.Y])
	stream := uint64(i.Y*batches.Width() + i.X)
	var sum Batch
	//gears:nounroll
	for draw := range uint64(BatchPaths / 4) {
		for _, z := range gmath.Random(seed, stream, draw).Normal32() {
			gain := spot[i.Y]*gmath.Exp(deviation*(z-0.5*deviation)) - owed
			sum.Call += max(gain, 0)
			sum.Put += max(-gain, 0)
		}
	}
	batches.Set(i.X, i.Y, Batch{sum.Call / BatchPaths, sum.Put / BatchPaths})
}

// An Estimate is a simulated price and its standard error.
type Estimate struct{ Price, Error float64 }

// Estimates combines two or more batches of one option.
func Estimates(batches []Batch) (call, put Estimate) {
	return estimate(batches, func(b Batch) float32 { return b.Call }), estimate(batches, func(b Batch) float32 { return b.Put })
}

func estimate(batches []Batch, payoff func(Batch) float32) Estimate {
	n := float64(len(batches))
	var sum, squares float64
	for _, b := range batches {
		sum += float64(payoff(b))
	}
	for _, b := range batches {
		deviation := float64(payoff(b)) - sum/n
		squares += deviation * deviation
	}
	return Estimate{sum / n, math.Sqrt(squares / (n - 1) / n)}
}
