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
	g := newCellGraph(s, input)
	return harness.Trial{
		Reset: func() error { g.numberOnGPU(s); return nil },
		Start: func() error {
			var room [5]gears.Arg
			for id := range g.tasks {
				s.Go(updateKernels[g.tasks[id].ins].With(g.foreignArgs(room[:0], id)...))
			}
			return nil
		},
		Result: func() ([]byte, error) { return cellBytes(g.values) },
	}, nil
}

func (g *cellGraph) numberOnGPU(s *trialScope) {
	for i, value := range g.values {
		s.Go(setKernel.With(value.Out(), gears.Scalar(uint64(i))))
	}
}

func (g *cellGraph) foreignArgs(room []gears.Arg, id int) []gears.Arg {
	return append(g.tasks[id].accesses(room, g.values), gears.Scalar(uint64(id)))
}
