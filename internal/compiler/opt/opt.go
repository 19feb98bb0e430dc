// Package opt holds the passes over the IR. Common runs those that every back
// end wants, and ForGPU, ForCPU and ForVectors then shape a copy for one of them.
package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Common returns the form of a kernel that analyses and back ends start from.
func Common(k *ir.Kernel) *ir.Kernel {
	k = simplify(prune(k), nil)
	k = simplify(k, mergeChecks(k))
	placeBuffers(k)
	return k
}

// ForGPU returns a copy of k with wide accesses and barriers, in which a thread
// covers perThread consecutive indices of x, up to k.End.
func ForGPU(k *ir.Kernel) (gpu *ir.Kernel, perThread int) {
	gpu, perThread = coarsen(k)
	widen(gpu)
	if gpu.Blocks {
		placeBarriers(gpu)
	}
	return gpu, perThread
}

// ForCPU returns k in a form that covers a whole row of a chunk, up to k.End. A
// block kernel stays as it is.
func ForCPU(k *ir.Kernel) *ir.Kernel {
	if k.Blocks {
		return k
	}
	return row(k)
}

func simplify(k *ir.Kernel, prepare func(*ir.Copier)) *ir.Kernel {
	return prune(ir.Rebuild(k, prepare))
}

// prune removes, in place, the values that nothing needs.
func prune(k *ir.Kernel) *ir.Kernel {
	live := liveValues(k)
	keep := func(values, results []*ir.Value) (kept []*ir.Value) {
		for i, v := range values {
			if live[results[i]] {
				kept = append(kept, v)
			}
		}
		return kept
	}
	for v := range ir.All(k.Body) {
		if v.Op == ir.Jump {
			v.Args = keep(v.Args, v.Target.Results)
		}
	}
	k.Body = ir.Rewrite(k.Body, func(list []*ir.Value) []*ir.Value {
		for _, v := range list {
			if v.Op == ir.Block || v.Op == ir.Loop {
				v.Args, v.Results = keep(v.Args, v.Results), keep(v.Results, v.Results)
			}
		}
		return slices.DeleteFunc(list, func(v *ir.Value) bool {
			return (v.Op.Pure() || v.Op == ir.Load) && !live[v] || v.Op == ir.Phase && len(v.Body) == 0
		})
	})
	return k
}

func liveValues(k *ir.Kernel) map[*ir.Value]bool {
	var work []*ir.Value
	sources := map[*ir.Value][]*ir.Value{}
	for v := range ir.All(k.Body) {
		switch {
		case v.Op == ir.Jump || v.Op == ir.Loop:
			owner := v
			if v.Op == ir.Jump {
				owner = v.Target
			}
			for i, arg := range v.Args {
				sources[owner.Results[i]] = append(sources[owner.Results[i]], arg)
			}
		case !v.Op.Pure() && v.Op != ir.Load:
			work = append(work, v.Args...)
		}
	}
	live := map[*ir.Value]bool{}
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !live[v] {
			live[v] = true
			work = append(append(work, v.Args...), sources[v]...)
		}
	}
	return live
}
