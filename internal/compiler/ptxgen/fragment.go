package ptxgen

import (
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/ptx"
)

// Fragment prints a kernel that opt.ForFusion has shaped. It has no local buffers.
func Fragment(k *ir.Kernel, held map[*ir.Buffer]bool, options Options) *ptx.Fragment {
	w := newWriter(k, options)
	w.cells, w.outer = held, "$"
	f := &ptx.Fragment{
		Instructions: ir.Count(k.Body, func(*ir.Value) bool { return true }),
		Fails:        ir.Contains(k.Body, fails),
		Loops:        ir.Contains(k.Body, ir.Is(ir.Loop)),
	}
	for d, index := range k.Index {
		w.regs[index] = register{"$" + "xyz"[d:d+1], double}
	}
	for i, arg := range k.Args {
		if b := arg.Buffer; b != nil {
			f.Data = append(f.Data, w.operand(b))
		} else if ir.Contains(k.Body, func(v *ir.Value) bool { return slices.Contains(v.Args, arg.Scalar) }) {
			f.Scalars = append(f.Scalars, i)
			w.loadArgument(i)
		}
	}
	f.Tables = w.declareBuffers("${own}")
	w.list(k.Body, nil)
	if f.Fails {
		w.op("bra", "done")
		w.text.WriteString(w.cold.String())
		w.label("done")
	}
	f.Body = fmt.Sprintf("{\n%s%s}\n", w.registers("", ""), w.text)
	return f
}

func (w *writer) operand(b *ir.Buffer) ptx.Operand {
	o := ptx.Operand{Arg: b.Arg}
	if !w.cells[b] {
		if o.InMemory = slices.Contains(w.kernel.Buffers(), b); o.InMemory {
			w.loadArgument(b.Arg)
		}
		return o
	}
	o.Element = int(b.Elem)
	for _, stride := range b.Strides {
		o.Strides = append(o.Strides, int(stride.Imm))
	}
	for v := range ir.All(w.kernel.Body) {
		if v.Buffer != b {
			continue
		}
		at := slices.IndexFunc(o.Cells, func(c ptx.Cell) bool { return c.Offset == int(v.Imm) })
		if at < 0 {
			at, o.Cells = len(o.Cells), append(o.Cells, ptx.Cell{
				Offset: int(v.Imm), Size: int(v.Width()), Signed: v.Type.Signed() && v.Width() < 4, Needed: !w.Accesses[b].Overwrites,
			})
		}
		o.Cells[at].Written = o.Cells[at].Written || v.Op == ir.Store
	}
	return o
}

// accessCell moves a value from or to the register that stands for its place.
func (w *writer) accessCell(v *ir.Value) {
	c, cell := fullClass(v.Type), fmt.Sprintf("$cell%d_%d", v.Buffer.Arg, v.Imm)
	if v.Op == ir.Load {
		w.regs[v] = w.compute(c, "mov."+c.untyped(), cell)
	} else {
		w.op("mov."+c.untyped(), cell, w.full(v.Args[1]))
	}
}
