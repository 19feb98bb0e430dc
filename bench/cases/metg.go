package cases

import (
	"runtime"
	"sync"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
)

// metgCases find the minimum effective task granularity: the shortest task with which the
// stencil runs at half the speed that its threads could give. The size bounds the tasks of a run.
func metgCases() []harness.Case {
	return []harness.Case{{
		Name: "cpu/metg", Work: "tasks", Sizes: []int{1 << 16},
		Ladder: stencilLadder, Ours: onCPU(gearTasks),
		Peers: []harness.Peer{
			{Name: "openmp", Target: 2, Program: openmp},
			{Name: "goroutines", Open: goroutineTasks},
			{Name: "taskflow", Target: 1, Modes: []string{"graph", "async"}, Program: taskflow},
			{Name: "tbb", Program: tbb},
		},
	}}
}

// stencilLadder halves the tasks at each rung, and has enough of them for a run of some 5 ms.
func stencilLadder(most, threads int) (ladder []harness.Rung) {
	const run, least = 5 * time.Millisecond, 512
	perSpin := spinTime()
	for spins := min(2048*threads, 32*most); spins >= 16; spins /= 2 {
		each := time.Duration(perSpin * float64(spins))
		n := min(max(int(run/each)*threads, least), most)
		spinning := shape(func(id, n int) task {
			t := stencil(id, n)
			t.spins = int32(spins)
			return t
		})
		ladder = append(ladder, harness.Rung{
			Tasks: n, Each: each,
			Problem: sync.OnceValue(func() harness.Problem { return spinning.problem(n, 1) }),
		})
	}
	return ladder
}

// spinTime is the nanoseconds of one spin. Each waits for the last, so no compiler changes that.
func spinTime() float64 {
	t, best := task{spins: 1 << 16}, time.Hour
	for i := range 100 {
		begin := time.Now()
		value := t.finish(uint64(i), i)
		best = min(best, time.Since(begin))
		runtime.KeepAlive(value)
	}
	return float64(best) / float64(t.spins)
}
