// Package cases holds the benchmark's work: each case's input, its check, our side and
// the peers written in Go. Our side uses the public API alone.
package cases

import (
	"slices"

	"github.com/gogears/gogears/bench/internal/harness"
)

// All lists the cases in the order in which they run.
func All() []harness.Case {
	return slices.Concat(cpuTaskCases(), cpuReplayCases(), tracingCases(), fibCases(), metgCases(), memoryCases(), serviceCases(), cpuKernelCases(),
		gpuTaskCases(), gpuKernelCases(), gpuReplayCases(), twiceCases(), saxpyCases(), blackScholesCases(), stencil2DCases(), gpuSortCases(), fftCases(),
		outOfCoreCases(), []harness.Case{choleskyCase()}, []harness.Case{gpuReduceCase(), wordcountCase()}, applicationCases(), autoCases(), beamCases(), gearscCases())
}

func cpuKernelCases() []harness.Case {
	return slices.Concat([]harness.Case{cpuSortCase(), cpuBlackScholesCase(), mandelbrotCase(), cpuTwiceCase(), cpuFusedCase()},
		cpuStencil2DCases(), cpuFFTCases())
}

// gpuCase completes a case that runs on the GPU.
func gpuCase(c harness.Case) harness.Case {
	c.Needs, c.Warm = needsGPU, true
	return c
}

// withBackToBack pairs a short resident case, which times one call and its wait, with one
// that starts many calls before a single wait and so hides the cost of waiting.
func withBackToBack(single harness.Case) []harness.Case {
	many := listed(single, "back-to-back")
	many.Calls = 16
	return []harness.Case{single, many}
}

// listed returns a copy of c to vary, with no targets and no further sizes.
func listed(c harness.Case, variant string) harness.Case {
	c.Name, c.Sweep, c.Peers = c.Name+"/"+variant, nil, slices.Clone(c.Peers)
	for i := range c.Peers {
		c.Peers[i].Target = 0
	}
	return c
}

// arraySweep are further lengths for cases over one-dimensional arrays.
var arraySweep = []int{1000, 100_003, 1 << 20, 10_000_019}
