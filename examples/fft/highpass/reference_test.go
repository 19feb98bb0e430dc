package highpass

import (
	"math"
	"math/rand/v2"

	"github.com/gogears/gogears/examples/fft/internal/reference"
)

func randomImage(n int, seed uint64) []float32 {
	r := rand.New(rand.NewPCG(seed, 0))
	image := make([]float32, n)
	for i := range image {
		image[i] = 2*r.Float32() - 1
	}
	return image
}

// tolerance is the error allowed in any pixel, for an image whose values are at most 1 in size.
const tolerance = noise / 2

// worstError compares got with the float64 filter. A NaN is infinitely wrong.
func worstError(image, got []float32, width int, cutoff float64) (worst float64) {
	wide := make([]float64, len(image))
	for i, v := range image {
		wide[i] = float64(v)
	}
	for i, want := range reference.HighPass(wide, width, cutoff) {
		worst = max(worst, math.Abs(float64(got[i])-want))
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}
