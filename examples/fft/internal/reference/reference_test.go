package reference_test

import (
	"math"
	"testing"

	"github.com/gogears/gogears/examples/fft/internal/reference"
)

func TestAWaveIsKeptOrRemovedByItsFrequency(t *testing.T) {
	const width, height = 32, 16
	// The wave has (kx/width, ky/height) = (3/16, -4/16), which is 5/16 from zero.
	wave := make([]float64, width*height)
	for i := range wave {
		wave[i] = math.Cos(2*math.Pi*(6*float64(i%width)/width-4*float64(i/width)/height) + 1)
	}
	for cutoff, kept := range map[float64]float64{0: 1, 0.3125: 1, 0.3126: 0, 1: 0} {
		for i, got := range reference.HighPass(wave, width, cutoff) {
			if math.Abs(got-kept*wave[i]) > 1e-13 {
				t.Fatalf("cutoff %v: pixel %d is %v, want %v", cutoff, i, got, kept*wave[i])
			}
		}
	}
}
