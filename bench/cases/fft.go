package cases

import (
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/gears"
)

func fftCases() []harness.Case {
	usual := gpuCase(harness.Case{
		Name: "gpu/fft", Work: "fft",
		Sizes: []int{2048, 4096}, Sweep: []int{64, 512, 1024},
		Problem: cutoff(0.125).problem, Ours: onGPU(residentFilter),
		Peers: []harness.Peer{
			{Name: "cufft-c2c", Target: 1.5, Modes: []string{"in-place", "out-of-place"}, Program: cufft},
			{Name: "cufft-r2c", Program: cufft},
		},
	})
	// Our filter skips the columns of the spectrum that lie wholly above the cutoff. Here there are none.
	wide := listed(usual, "cutoff-0.6")
	wide.Problem = cutoff(0.6).problem
	return append(withBackToBack(usual), wide)
}

type cutoff float32

// The input is the image, then the cutoff.
func (c cutoff) problem(side, _ int) harness.Problem {
	input := randomLevels(side*side + 1)
	input[side*side] = float32(c)
	want := c.filter(input[:side*side], side)
	return harness.Problem{
		Input: harness.Bytes(input),
		Check: within(0.01, len(want), func(i int) float64 { return real(want[i]) }),
	}
}

// filter is the reference, in float64.
func (c cutoff) filter(image []float32, side int) []complex128 {
	bins := make([]complex128, len(image))
	for i, level := range image {
		bins[i] = complex(float64(level)/float64(len(image)), 0)
	}
	radius := float64(c) * float64(side)
	eachLine(bins, side, side, 1, func(fft *fourier.CmplxFFT, row []complex128, _ int) { fft.Coefficients(row, row) })
	eachLine(bins, side, 1, side, func(fft *fourier.CmplxFFT, column []complex128, x int) {
		for y := range fft.Coefficients(column, column) {
			if kx, ky := min(x, side-x), min(y, side-y); float64(kx*kx+ky*ky) < radius*radius {
				column[y] = 0
			}
		}
		fft.Sequence(column, column)
	})
	eachLine(bins, side, side, 1, func(fft *fourier.CmplxFFT, row []complex128, _ int) { fft.Sequence(row, row) })
	return bins
}

// eachLine lets change rewrite the lines of a square. They start pitch apart, and their
// elements lie stride apart.
func eachLine(square []complex128, side, pitch, stride int, change func(fft *fourier.CmplxFFT, line []complex128, index int)) {
	_ = inParallel(side, func(lo, hi int) error {
		fft, line := fourier.NewCmplxFFT(side), make([]complex128, side)
		for index := lo; index < hi; index++ {
			for i := range line {
				line[i] = square[index*pitch+i*stride]
			}
			change(fft, line, index)
			for i, value := range line {
				square[index*pitch+i*stride] = value
			}
		}
		return nil
	})
}

func residentFilter(s *trialScope, side int, input []byte) (harness.Trial, error) {
	values := harness.Values[float32](input)
	image, out := gears.FromSlice(s, values[:side*side], side, side), gears.NewArray[float32](s, side, side)
	filter, err := highpass.New(s, side, side, float64(values[side*side]), gears.GPU)
	return harness.Trial{Start: func() error { return filter.Apply(image, out) }, Result: resultOf(out)}, err
}
