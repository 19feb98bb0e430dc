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
			Problem: graph.problem, Ours: onGPU(tinyKernel(spawnIndex).tasks),
			Peers: []harness.Peer{{Name: "cudastf", Target: 4, Program: cudastf}},
		})
		blocks := listed(c, "unfusable")
		blocks.Work, blocks.Ours = "gpu-blocks", onGPU(tinyKernel(spawnBlock).tasks)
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

// A tinyKernel spawns a Go kernel of one index or block for a task.
type tinyKernel func(s *gears.Scope, id uint64, t *task, v []cell)

func spawnIndex(s *gears.Scope, id uint64, t *task, v []cell) {
	switch t.ins {
	case 0:
		s.Go(update0Gear(id, v[t.out]).Iterate(1))
	case 2:
		s.Go(update2Gear(id, v[t.out], v[t.in[0]], v[t.in[1]]).Iterate(1))
	default:
		s.Go(update3Gear(id, v[t.out], v[t.in[0]], v[t.in[1]], v[t.in[2]]).Iterate(1))
	}
}

func spawnBlock(s *gears.Scope, id uint64, t *task, v []cell) {
	switch t.ins {
	case 0:
		s.Go(block0Gear(id, v[t.out]).Iterate(1))
	case 2:
		s.Go(block2Gear(id, v[t.out], v[t.in[0]], v[t.in[1]]).Iterate(1))
	default:
		s.Go(block3Gear(id, v[t.out], v[t.in[0]], v[t.in[1]], v[t.in[2]]).Iterate(1))
	}
}

func (spawn tinyKernel) tasks(s *trialScope, _ int, input []byte) (harness.Trial, error) {
	g := newCellGraph(s, input)
	return composedIn(s, harness.Trial{
		Reset: func() error { g.numberOnGPU(s); return nil },
		Start: func() error {
			for id := range g.tasks {
				spawn(s.Scope, uint64(id), &g.tasks[id], g.values)
			}
			return nil
		},
		Result: func() ([]byte, error) { return cellBytes(g.values) },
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
