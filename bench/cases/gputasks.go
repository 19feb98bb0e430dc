package cases

import (
	_ "embed"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func gpuTaskCases() []harness.Case {
	graph := func(name string, s shape) harness.Case {
		return gpuCase(harness.Case{
			Name: "gpu/tasks/" + name, Work: "gpu-tasks", Unit: "task",
			Sizes: []int{1 << 14}, Sweep: []int{10, 1009},
			Problem: s.problem, Ours: onGPU(foreignTasks),
			Peers: []harness.Peer{{Name: "cudastf", Target: 1.5, Program: cudastf}},
		})
	}
	return []harness.Case{graph("chain", chain), graph("independent", independent), graph("stencil", stencil)}
}

//go:embed tasks.ptx
var tasksSource string

var (
	tasksModule = gears.PTX("tasks.ptx", tasksSource)
	setKernel   = tasksModule.Kernel("set")
	// updateKernels is indexed by the number of inputs.
	updateKernels = [...]*gears.Kernel{
		tasksModule.Kernel("update0"), tasksModule.Kernel("update1"),
		tasksModule.Kernel("update2"), tasksModule.Kernel("update3"),
	}
)

// foreignTasks launches one thread of foreign PTX for each task, on resident cells.
func foreignTasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	tasks := harness.Values[task](input)
	values := cellGears(s, tasks)
	return harness.Trial{
		Reset: func() error {
			for i, value := range values {
				s.Go(setKernel.With(value.Out(), gears.Scalar(uint64(i))))
			}
			return nil
		},
		Start: func() error {
			var room [5]gears.Arg
			for id := range tasks {
				t := &tasks[id]
				s.Go(updateKernels[t.ins].With(append(t.accesses(room[:0], values), gears.Scalar(uint64(id)))...))
			}
			return nil
		},
		Result: func() ([]byte, error) { return cellBytes(values) },
	}, nil
}
