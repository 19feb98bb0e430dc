package opt

import (
	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
)

// maxHeld is the largest element, in bytes, that is kept in registers.
const maxHeld = 64

// ForFusion returns an index kernel for an extent that lies within every buffer
// used at its own index, so that those checks are gone. The offsets into a held
// buffer are from the start of the index's own element.
func ForFusion(k *ir.Kernel, accesses map[*ir.Buffer]analysis.Access) (fragment *ir.Kernel, held map[*ir.Buffer]bool) {
	held = map[*ir.Buffer]bool{}
	return simplify(k, func(c *ir.Copier) {
		for _, b := range k.Buffers() {
			if !accesses[b].OwnIndex {
				continue
			}
			held[b] = b.Elem <= maxHeld && inCells(accessesOf(k.Body, b))
			for d, side := range b.Dims {
				c.Assume(c.Compare(ir.Below, k.Index[d], side), true)
			}
		}
		c.Intercept = func(v *ir.Value) bool {
			switch {
			case !held[v.Buffer]:
				return false
			case v.Op == ir.Load:
				c.Replace(v, c.Load(v.Type, v.Buffer, c.Int(v.Imm), v.Site))
			default:
				c.Store(v.Buffer, c.Int(v.Imm), c.Of(v.Args[1]), v.Site)
			}
			return true
		}
	}), held
}

// inCells reports whether a register can stand for each place that is accessed.
func inCells(accesses []*ir.Value) bool {
	var cells [maxHeld]*ir.Value
	for _, v := range accesses {
		if v.Op == ir.Atomic || v.Imm+v.Width() > maxHeld {
			return false
		}
		for at := v.Imm; at < v.Imm+v.Width(); at++ {
			if other := cells[at]; other != nil && (other.Imm != v.Imm || other.Type != v.Type) {
				return false
			}
			cells[at] = v
		}
	}
	return true
}
