package cases

import (
	"errors"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

func gpuKernelCases() (cases []harness.Case) {
	for _, graph := range []struct {
		name string
		shape
	}{{"chain", chain}, {"independent", independent}, {"stencil", stencil}} {
		c := gpuCase(harness.Case{
			Name: "gpu/kernels/" + graph.name, Work: "gpu-kernels", Unit: "task",
			Sizes: []int{1 << 14}, Sweep: []int{10, 1009},
			Problem: graph.problem, Ours: onGPU(updates{update0Gear, update2Gear, update3Gear}.tasks),
			Peers: []harness.Peer{{Name: "cudastf", Target: 4, Program: cudastf}},
		})
		blocks := listed(c, "unfusable")
		blocks.Work, blocks.Ours = "gpu-blocks", onGPU(updates{block0Gear, block2Gear, block3Gear}.tasks)
		cases = append(cases, c, blocks)
	}
	return append(cases, gpuCase(harness.Case{
		Name: "gpu/fused", Work: "gpu-fused",
		Sizes: []int{1 << 27}, Sweep: arraySweep,
		Problem: eightStepsProblem, Ours: onGPU(residentSteps),
		Peers: []harness.Peer{
			{Name: "cudastf", Target: 10, Program: cudastf},
			{Name: "cudastf-wide", Program: cudastf},
			{Name: "cuda", Target: 0.9, Program: cuda},
		},
	}))
}

// updates are the stubs for tasks with no, two and three inputs.
type updates struct {
	none  func(uint64, cell) gears.Gear
	two   func(uint64, cell, cell, cell) gears.Gear
	three func(uint64, cell, cell, cell, cell) gears.Gear
}

// tasks spawns a Go kernel of one index for each task, on resident cells.
func (u updates) tasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	g := newCellGraph(s, input)
	tasks, values := g.tasks, g.values
	return composedIn(s, harness.Trial{
		Reset: func() error { g.numberOnGPU(s); return nil },
		Start: func() error {
			for id := range tasks {
				switch t := &tasks[id]; t.ins {
				case 0:
					s.Go(u.none(uint64(id), values[t.out]).Iterate(1))
				case 2:
					s.Go(u.two(uint64(id), values[t.out], values[t.in[0]], values[t.in[1]]).Iterate(1))
				default:
					s.Go(u.three(uint64(id), values[t.out], values[t.in[0]], values[t.in[1]], values[t.in[2]]).Iterate(1))
				}
			}
			return nil
		},
		Result: func() ([]byte, error) { return cellBytes(values) },
	})
}

func residentSteps(s *trialScope, n int, input []byte) (harness.Trial, error) {
	original, a := gears.FromSlice(s, harness.Values[float32](input)), gears.NewArray[float32](s, n)
	return composedIn(s, harness.Trial{
		Reset:  func() error { s.Go(restoreGear(a, original).Iterate(n)); return nil },
		Start:  func() error { spawnEightSteps(s, a); return nil },
		Result: resultOf(a),
	})
}

// composedIn runs a trial for long enough that the runtime has compiled the kernels
// that it calls for, as the peers' were compiled beforehand.
func composedIn(s *trialScope, trial harness.Trial) (_ harness.Trial, err error) {
	for runs, began := 0, time.Now(); err == nil && (runs < 3 || time.Since(began) < 200*time.Millisecond); runs++ {
		if err = errors.Join(trial.Reset(), s.wait(), trial.Start(), s.wait()); runs == 0 {
			began = time.Now() // the first run uploads
		}
	}
	return trial, err
}
