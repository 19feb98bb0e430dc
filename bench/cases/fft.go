package cases

import (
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
	return append(withBackToBack(usual), skippingNothing(usual))
}

// cpuFFTCases keep their processes, since FFTW takes seconds to plan.
func cpuFFTCases() []harness.Case {
	usual := harness.Case{
		Name: "cpu/fft", Work: "cpu-fft",
		Sizes: []int{2048}, Sweep: []int{64, 512, 1024}, Warm: true,
		Problem: cutoff(0.125).problem, Ours: onCPU(residentFilter),
		Peers: []harness.Peer{
			{Name: "gonum", Target: 10, Open: gonumTrial},
			{Name: "fftw", Target: 0.7, Modes: []string{"in-place", "out-of-place"}, Program: fftw},
			{Name: "fftw-r2c", Program: fftw},
		},
	}
	return []harness.Case{usual, skippingNothing(usual)}
}

// skippingNothing varies a case. Our filter skips the columns of the spectrum that lie wholly
// above the cutoff, and here there are none.
func skippingNothing(usual harness.Case) harness.Case {
	wide := listed(usual, "cutoff-0.6")
	wide.Problem = cutoff(0.6).problem
	return wide
}

type cutoff float32

// The input is the image, then the cutoff.
func (c cutoff) problem(side, _ int) harness.Problem {
	input := randomLevels(side*side + 1)
	input[side*side] = float32(c)
	want := newGonumFilter(side, input)
	want.apply()
	return harness.Problem{
		Input: harness.Bytes(input),
		Check: within(0.01, side*side, func(i int) float64 { return real(want.bins[i]) }),
	}
}

func residentFilter(s *trialScope, side int, input []byte) (harness.Trial, error) {
	values := harness.Values[float32](input)
	image, out := gears.FromSlice(s, values[:side*side], side, side), gears.NewArray[float32](s, side, side)
	filter, err := highpass.New(s, side, side, float64(values[side*side]), gears.Anywhere)
	return harness.Trial{Start: func() error { return filter.Apply(image, out) }, Result: resultOf(out)}, err
}
