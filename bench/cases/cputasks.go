package cases

import (
	"context"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func cpuTaskCases() []harness.Case {
	graph := func(name string, s shape, tasks int) harness.Case {
		return harness.Case{
			Name: "cpu/tasks/" + name, Work: "tasks", Unit: "task",
			Sizes: []int{tasks}, Sweep: []int{100, 10_007},
			Problem: s.problem, Ours: onCPU(gearTasks),
			Peers: []harness.Peer{
				{Name: "openmp", Target: 2, Program: openmp},
				{Name: "goroutines", Target: 2, Open: goroutineTasks},
				{Name: "taskflow", Target: 2, Modes: []string{"graph", "async"}, Program: taskflow},
				{Name: "tbb", Target: 2, Program: tbb},
			},
		}
	}
	return []harness.Case{
		graph("chain", chain, 1<<20),
		graph("independent", independent, 1<<20),
		graph("wavefront", wavefront, 512*512),
		graph("stencil", stencil, 64*4096),
	}
}

type cell = *gears.Value[uint64]

// gearTasks makes a new gear for each task, as the peers make a new closure.
func gearTasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	tasks := harness.Values[task](input)
	values := cellGears(s, tasks)
	return harness.Trial{
		Reset:  func() error { return numberCells(values) },
		Start:  func() error { spawnUpdates(s.Scope, tasks, values); return nil },
		Result: func() ([]byte, error) { return cellBytes(values) },
	}, nil
}

// A cellGraph is a graph with its cells in data gears.
type cellGraph struct {
	tasks  []task
	values []cell
}

// spawnUpdates has each closure hold the graph and a number, as the peers' closures do.
func spawnUpdates(s *gears.Scope, tasks []task, values []cell) {
	g := &cellGraph{tasks, values}
	var room [4]gears.Arg
	for id := range tasks {
		s.Go(gears.Func("update", func(c *gears.Context) error {
			g.update(c, id)
			return nil
		}, tasks[id].accesses(room[:0], values)...))
	}
}

func (g *cellGraph) update(c *gears.Context, id int) {
	t := &g.tasks[id]
	out := g.values[t.out].Write(c)
	value := *out
	for _, in := range t.in[:t.ins] {
		value = mix(value, g.values[in].Read(c))
	}
	*out = t.finish(value, id)
}

func (t *task) accesses(args []gears.Arg, values []cell) []gears.Arg {
	args = append(args, values[t.out].InOut())
	for _, in := range t.in[:t.ins] {
		args = append(args, values[in].In())
	}
	return args
}

func cellGears(o gears.Owner, tasks []task) []cell {
	values := make([]cell, countCells(tasks))
	for i := range values {
		values[i] = gears.NewValue(o, uint64(0))
	}
	return values
}

// numberCells starts each cell at its own number.
func numberCells(values []cell) error {
	for i, value := range values {
		if err := value.Set(context.Background(), uint64(i)); err != nil {
			return err
		}
	}
	return nil
}

func cellBytes(values []cell) ([]byte, error) {
	got := make([]uint64, len(values))
	for i, value := range values {
		var err error
		if got[i], err = value.Get(context.Background()); err != nil {
			return nil, err
		}
	}
	return harness.Bytes(got), nil
}

// goroutineTasks gives each task a goroutine, and a channel that it closes when done.
func goroutineTasks(_ int, input []byte) (harness.Trial, error) {
	tasks := harness.Values[task](input)
	var values cells
	return harness.Trial{
		Reset:  func() error { values = newCells(tasks); return nil },
		Start:  func() error { runGoroutines(tasks, values); return nil },
		Result: func() ([]byte, error) { return harness.Bytes(values.packed()), nil },
	}, nil
}

// window is how far the spawner runs ahead, and further back than any task reaches. Without
// a bound, waiting goroutines pile up and their stacks make this peer several times slower.
const window = 2048

func runGoroutines(tasks []task, values cells) {
	var recent [window]chan struct{}
	for id := range tasks {
		t := &tasks[id]
		var after [3]chan struct{}
		for i, earlier := range t.after[:t.afters] {
			after[i] = recent[earlier%window]
		}
		if oldest := recent[id%window]; oldest != nil {
			<-oldest
		}
		done := make(chan struct{})
		recent[id%window] = done
		go func(after [3]chan struct{}) {
			for _, earlier := range after[:t.afters] {
				<-earlier
			}
			values.update(t, id)
			close(done)
		}(after)
	}
	for _, done := range recent[:min(len(tasks), window)] {
		<-done
	}
}
