package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func twiceCases() []harness.Case {
	work := keyWork(func(o gears.Owner, a *gears.Array[int32]) { o.Go(twiceGear(a).Iterate(a.Len())) })
	resident := gpuCase(harness.Case{
		Name: "gpu/twice/resident", Work: "twice-resident",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: twiceProblem, Ours: onGPU(work.resident),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.95, Program: cuda}},
	})
	host := gpuCase(harness.Case{
		Name: "gpu/twice/host", Work: "twice-host",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: twiceProblem, Ours: onGPU(work.host),
		Peers: []harness.Peer{
			{Name: "cuda-pageable", Target: 2.5, Program: cuda},
			{Name: "cuda-pinned", Program: cuda},
		},
	})
	return append(withBackToBack(resident), host)
}

func twiceProblem(n, calls int) harness.Problem {
	values := randomKeys(n)
	return harness.Problem{
		Input: harness.Bytes(values),
		Check: exactly(n, func(i int) int32 { return values[i] << calls }),
	}
}
