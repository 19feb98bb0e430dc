package ptxgen

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// maxPredicated is the longest arm, in instructions, that is written without a branch.
const maxPredicated = 12

// predicate writes a block of two short arms, of which one touches memory, without
// a branch. Left with many such branches, the assembler keeps all their
// predicates alive at once and runs out of registers.
func (w *writer) predicate(block *ir.Value) (done bool) {
	test := block.Body[0]
	if test.Op != ir.If || w.kernel.Blocks && !w.inPhase {
		return false
	}
	guarded, plain, negate := test.Body, block.Body[1:], ""
	if slices.ContainsFunc(plain, touchesMemory) {
		guarded, plain, negate = plain, guarded, "!"
	}
	if !w.short(guarded, block) || !w.short(plain, block) || slices.ContainsFunc(plain, touchesMemory) {
		return false
	}
	w.list(plain, block)
	guard, jump := "@"+negate+w.held(test.Args[0]).name+" ", guarded[len(guarded)-1]
	w.nested(func() {
		for _, v := range guarded[:len(guarded)-1] {
			switch v.Op {
			case ir.Load:
				w.regs[v] = w.landing(v, jump)
				w.transfer(guard, v, []register{w.regs[v]})
			case ir.Store:
				w.transfer(guard, v, []register{w.held(v.Args[1])})
			default:
				w.regs[v] = w.pure(v)
			}
		}
		for i, result := range block.Results {
			if r := w.regs[result]; w.as(r.class, jump.Args[i]) != r {
				w.op(guard+"mov."+r.class.untyped(), r, w.as(r.class, jump.Args[i]))
			}
		}
	})
	return true
}

func touchesMemory(v *ir.Value) bool { return v.Op.Accesses() }

func (w *writer) short(arm []*ir.Value, block *ir.Value) bool {
	last := len(arm) - 1
	return last <= maxPredicated && arm[last].Target == block && !slices.ContainsFunc(arm[:last], func(v *ir.Value) bool {
		if v.Op == ir.Load || v.Op == ir.Store {
			return v.Buffer.Space == ir.Register || w.cells[v.Buffer]
		}
		return !v.Op.Pure() || v.Op == ir.Div || v.Op == ir.Rem || v.Op == ir.Sqrt
	})
}

// landing returns the register for a guarded load: the block's result, if it is
// one. Any other is set first, so that its life starts here.
func (w *writer) landing(load, jump *ir.Value) register {
	if i := slices.Index(jump.Args, load); i >= 0 {
		return w.regs[jump.Target.Results[i]]
	}
	c := fullClass(load.Type)
	return w.compute(c, "mov."+c.untyped(), 0)
}
