package cases

import (
	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func cpuReplayCases() (cases []harness.Case) {
	for _, c := range cpuTaskCases() {
		c.Name, c.Work, c.Ours = "cpu/replay/"+c.Name[len("cpu/tasks/"):], "replay", onCPU(replayedTasks)
		c.Peers = []harness.Peer{{Name: "taskflow", Target: 2, Program: taskflow}}
		cases = append(cases, c)
	}
	return cases
}

func newCellGraph(o gears.Owner, input []byte) *cellGraph {
	tasks := harness.Values[task](input)
	return &cellGraph{tasks, cellGears(o, tasks)}
}

func replayedTasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	g := newCellGraph(s, input)
	recording := gears.Record(func(o gears.Owner, g *cellGraph) {
		var room [4]gears.Arg
		for id := range g.tasks {
			gears.Go(o, gears.Func("update", func(c *gears.Context) error {
				g.update(c, id)
				return nil
			}, g.tasks[id].accesses(room[:0], g.values)...))
		}
	})
	return harness.Trial{
		Reset:  func() error { return numberCells(g.values) },
		Start:  func() error { recording.Replay(s.Scope, g); return nil },
		Result: func() ([]byte, error) { return cellBytes(g.values) },
	}, nil
}

func gpuReplayCases() []harness.Case {
	single := gpuCase(harness.Case{
		Name: "gpu/replay", Work: "gpu-replay", Unit: "task",
		Sizes: []int{1 << 14}, Sweep: []int{10, 100, 1009},
		Problem: shape(chain).problem, Ours: onGPU(replayedForeignTasks),
		Peers: []harness.Peer{{Name: "cuda-graph", Target: 0.9, Program: cudaGraph}},
	})
	return []harness.Case{single}
}

func replayedForeignTasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	g := newCellGraph(s, input)
	recording := gears.Record(func(o gears.Owner, g *cellGraph) {
		for id, t := range g.tasks {
			gears.Go(o, updateKernels[t.ins].With(g.foreignArgs(nil, id)...))
		}
	})
	return settledIn(s, 20, harness.Trial{
		Reset:  func() error { g.numberOnGPU(s); return nil },
		Start:  func() error { recording.Replay(s.Scope, g); return nil },
		Result: func() ([]byte, error) { return cellBytes(g.values) },
	})
}
