package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

var twiceWork = keyWork(func(o gears.Owner, a *gears.Array[int32]) { gears.Go(o, twiceGear(a).Iterate(a.Len())) })

func cpuTwiceCase() harness.Case {
	const stated = 1 << 27
	var shorter []int
	for n := 1 << 12; n < stated; n *= 2 {
		shorter = append(shorter, n)
	}
	return harness.Case{
		Name: "cpu/twice", Work: "twice",
		Sizes: []int{stated}, Sweep: shorter, Warm: true,
		Problem: twiceProblem, Ours: onCPU(twiceWork.inSlice),
		Peers: []harness.Peer{{Name: "goloops", Open: loopTwice}, gccPeer(0.95)},
	}
}

func twiceCases() []harness.Case {
	resident := gpuCase(harness.Case{
		Name: "gpu/twice/resident", Work: "twice-resident",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: twiceProblem, Ours: onGPU(twiceWork.resident),
		Peers: []harness.Peer{{Name: "cuda", Target: 0.95, Program: cuda}},
	})
	host := gpuCase(harness.Case{
		Name: "gpu/twice/host", Work: "twice-host",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: twiceProblem, Ours: onGPU(twiceWork.host),
		Peers: []harness.Peer{
			{Name: "cuda-pageable", Target: 4, Program: cuda},
			{Name: "cuda-pinned", Program: cuda},
		},
	})
	overlapped := harness.Peer{Name: "cuda-pinned-overlapped", Target: 0.85, Modes: []string{"8-slabs", "32-slabs", "128-slabs"}, Program: cuda}
	reused := host
	reused.Name, reused.Ours, reused.Peers = host.Name+"/reused", onGPU(twiceWork.reused), []harness.Peer{overlapped}
	copied := listed(host, "copied")
	copied.Ours, copied.Peers = onGPU(twiceWork.copied), copied.Peers[:1]
	return append(withBackToBack(resident), host, reused, copied)
}

func twiceProblem(n, calls int) harness.Problem {
	values := randomKeys(n)
	return harness.Problem{
		Input: harness.Bytes(values),
		Check: exactly(n, func(i int) int32 { return values[i] << calls }),
	}
}

func loopTwice(n int, input []byte) (harness.Trial, error) {
	values := make([]int32, n)
	trial := loopTrial(values, n, 1<<16, func(lo, hi int) {
		part := values[lo:hi]
		for i := range part {
			part[i] *= 2
		}
	})
	trial.Reset = func() error { copy(values, harness.Values[int32](input)); return nil }
	return trial, nil
}
