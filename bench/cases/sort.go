package cases

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
)

var sortWork = keyWork(bitonic.Sort[int32])

func cpuSortCase() harness.Case {
	return harness.Case{
		Name: "cpu/sort", Work: "sort",
		Sizes: []int{1 << 20, 1 << 24}, Sweep: []int{100, 1000, 5000, 100_003, 3_000_017},
		Problem: sortProblem, Ours: onCPU(sortWork.inSlice),
		Peers: []harness.Peer{{Name: "slices", Target: 15, Open: slicesSort}, {Name: "vqsort", Program: vqsort}},
	}
}

func gpuSortCases() []harness.Case {
	const stated = 1 << 24
	lengths := []int{1000, 4097, 100_003, 1<<20 + 1, 10_000_019}
	for n := 1 << 12; n <= 1<<27; n *= 2 {
		if n != stated {
			lengths = append(lengths, n)
		}
	}
	slices.Sort(lengths)
	return []harness.Case{
		gpuCase(harness.Case{
			Name: "gpu/sort/resident", Work: "sort-resident",
			Sizes: []int{stated}, Sweep: lengths,
			Problem: sortProblem, Ours: onGPU(sortWork.resident),
			Peers: []harness.Peer{
				{Name: "bitonic-per-step", Target: 7, Program: cudaBitonic},
				{Name: "cuda", Target: 0.9, Program: cudaBitonic},
				{Name: "cub-radix", Program: cub},
			},
		}),
		gpuCase(harness.Case{
			Name: "gpu/sort/host", Work: "sort-host",
			Sizes: []int{stated}, Sweep: arraySweep,
			Problem: sortProblem, Ours: onGPU(sortWork.host),
			Peers: []harness.Peer{
				{Name: "cub-pageable", Target: 2, Program: cub},
				{Name: "cub-pinned", Program: cub},
			},
		}),
	}
}

// sortProblem wants the same keys in order. Sorting them here would take longer than the case.
func sortProblem(n, _ int) harness.Problem {
	keys := randomKeys(n)
	want := unorderedHash(keys)
	ordered := every(n, func(got []int32, i int) error {
		if i > 0 && got[i] < got[i-1] {
			return fmt.Errorf("%d follows %d", got[i], got[i-1])
		}
		return nil
	})
	return harness.Problem{Input: harness.Bytes(keys), Check: func(result []byte) error {
		if unorderedHash(harness.Values[int32](result)) != want {
			return errors.New("the keys are not those of the input")
		}
		return ordered(result)
	}}
}

func unorderedHash(keys []int32) uint64 {
	var total atomic.Uint64
	_ = inParallel(len(keys), func(lo, hi int) error {
		var sum uint64
		for _, key := range keys[lo:hi] {
			hash := mix(uint64(key), 1)
			sum += mix(hash^hash>>29, 0)
		}
		total.Add(sum)
		return nil
	})
	return total.Load()
}

func slicesSort(size int, input []byte) (harness.Trial, error) {
	keys := make([]int32, size)
	return harness.Trial{
		Reset:  func() error { copy(keys, harness.Values[int32](input)); return nil },
		Start:  func() error { slices.Sort(keys); return nil },
		Result: func() ([]byte, error) { return harness.Bytes(keys), nil },
	}, nil
}
