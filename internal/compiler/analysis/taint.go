package analysis

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// FromMemory marks the values that may depend on what is in memory, and the
// blocks and loops that branch on one.
func FromMemory(k *ir.Kernel) map[*ir.Value]bool {
	marked := map[*ir.Value]bool{}
	isMarked := func(v *ir.Value) bool { return marked[v] }
	branches := func(v *ir.Value) bool { return v.Op == ir.If && marked[v.Args[0]] }
	pass := func(args, results []*ir.Value) {
		for i, arg := range args {
			if marked[arg] {
				marked[results[i]] = true
			}
		}
	}
	for before := -1; before != len(marked); {
		before = len(marked)
		for v := range ir.All(k.Body) {
			switch v.Op {
			case ir.Jump:
				pass(v.Args, v.Target.Results)
			case ir.Loop:
				pass(v.Args, v.Results)
			}
			if v.Op.Reads() || v.Op.Pure() && slices.ContainsFunc(v.Args, isMarked) || v.Op != ir.Phase && ir.Contains(v.Body, branches) {
				marked[v] = true
				pass(slices.Repeat([]*ir.Value{v}, len(v.Results)), v.Results)
			}
		}
	}
	return marked
}
