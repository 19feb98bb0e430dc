package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
)

// placeBuffers moves to registers the shared arrays of which each thread uses
// only its own row, trims the others, and drops needless clearing.
func placeBuffers(k *ir.Kernel) {
	for _, b := range k.Buffers() {
		if b.Space != ir.Shared && b.Space != ir.Local {
			continue
		}
		if row := ownRow(k, b); b.Space == ir.Shared && row > 0 {
			b.Space, b.Size = ir.Register, row
			for _, v := range accessesOf(k.Body, b) {
				v.Args[0] = k.Const(ir.I64, 0)
			}
		} else {
			b.Size = reach(k, b)
		}
	}
	k.Body = ir.Rewrite(k.Body, func(list []*ir.Value) []*ir.Value {
		for i, v := range slices.Backward(list) {
			if v.Op == ir.Zero && v.Buffer.Space == ir.Shared && v.Buffer.Size <= maxTracked && analysis.WrittenBeforeRead(list[i+1:], v.Buffer) {
				list = slices.Delete(list, i, i+1)
			}
		}
		return list
	})
	prune(k)
}

// maxTracked is more shared memory than any kernel may have.
const maxTracked = 1 << 20

func accessesOf(list []*ir.Value, b *ir.Buffer) (accesses []*ir.Value) {
	for v := range ir.All(list) {
		if v.Buffer == b && v.Op != ir.Zero {
			accesses = append(accesses, v)
		}
	}
	return accesses
}

// ownRow returns n if every access is at thread*n plus a constant below n, and 0 otherwise.
func ownRow(k *ir.Kernel, b *ir.Buffer) (row int64) {
	found := 0
	for phase := range ir.All(k.Body) {
		if phase.Op != ir.Phase {
			continue
		}
		for _, v := range accessesOf(phase.Body, b) {
			offset := v.Args[0].Linear()
			n := offset.Factor(phase.Results[0])
			if len(offset.Terms) != 1 || row != 0 && n != row || v.Imm < 0 || v.Imm+v.Width() > n || v.Op == ir.Atomic {
				return 0
			}
			row = n
			found++
		}
	}
	if found != len(accessesOf(k.Body, b)) {
		return 0
	}
	return row
}

// reach is the end of the last byte of b that can be touched.
func reach(k *ir.Kernel, b *ir.Buffer) (end int64) {
	for _, v := range accessesOf(k.Body, b) {
		if base := v.Args[0].Known.Hi; base > ir.MaxLength || v.Imm > ir.MaxLength || v.Imm < -ir.MaxLength || base < -ir.MaxLength {
			return b.Size
		}
		end = max(end, v.Args[0].Known.Hi+v.Imm+v.Width())
	}
	return min(end, b.Size)
}
