package opt

import (
	"maps"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// uses maps the buffers that threads share to whether they were written, and
// not only read. Two arguments of a block kernel are the same data gear only if
// it writes neither.
type uses map[*ir.Buffer]bool

func usesOf(v *ir.Value) uses {
	u := uses{}
	for w := range ir.All([]*ir.Value{v}) {
		if b := w.Buffer; b != nil && (b.Space == ir.Shared || b.Space == ir.Global) {
			u[b] = u[b] || w.Op.Writes()
		}
	}
	return u
}

func (u uses) add(other uses) {
	for b, written := range other {
		u[b] = u[b] || written
	}
}

func (u uses) conflicts(other uses) bool {
	for b, written := range other {
		if before, ok := u[b]; ok && (before || written) {
			return true
		}
	}
	return false
}

// placeBarriers puts a barrier before each phase, and each access between
// phases, that conflicts with what has run since the last one.
func placeBarriers(k *ir.Kernel) {
	k.Body = withBarriers(k, k.Body, uses{}, map[*ir.Value]uses{})
}

func withBarriers(k *ir.Kernel, list []*ir.Value, pending uses, exits map[*ir.Value]uses) (placed []*ir.Value) {
	for _, v := range list {
		switch {
		case v.Op == ir.If:
			v.Body = withBarriers(k, v.Body, maps.Clone(pending), exits)
		case v.Op == ir.Block:
			exits[v] = uses{}
			v.Body = withBarriers(k, v.Body, pending, exits)
			pending = exits[v]
		case v.Op == ir.Loop:
			pending.add(usesOf(v)) // whatever an earlier trip may have left
			v.Body = withBarriers(k, v.Body, pending, exits)
		case v.Op == ir.Jump && v.Target.Op == ir.Block:
			exits[v.Target].add(pending)
		case v.Op == ir.Phase || v.Op.Accesses():
			next := usesOf(v)
			if pending.conflicts(next) {
				placed = append(placed, k.NewValue(ir.Value{Op: ir.Barrier}))
				clear(pending)
			}
			pending.add(next)
		}
		placed = append(placed, v)
	}
	return placed
}
