package ptxgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
)

func memory(base register, offset int64) string {
	if offset == 0 {
		return "[" + base.name + "]"
	}
	return fmt.Sprintf("[%s+%d]", base, offset)
}

func space(b *ir.Buffer) string {
	if b.Space == ir.Table {
		return "global"
	}
	return b.Space.String()
}

func memoryType(t ir.Type) string { return strings.Replace(t.String(), "i", "s", 1) }

func (w *writer) access(v *ir.Value) {
	switch {
	case v.Buffer.Space == ir.Register:
		w.accessRegister(v)
	case v.Op == ir.Zero:
		w.zero(v.Buffer)
	case v.Op == ir.Load:
		w.load(v, []*ir.Value{v})
	case v.Op == ir.LoadWide:
		w.load(v, v.Results)
	case v.Op == ir.Atomic:
		w.regs[v] = w.atomic(v)
	case w.kernel.Blocks && !w.inPhase: // every thread gets here with the same operands
		w.onThreads(1, func() { w.store(v) })
	default:
		w.store(v)
	}
}

// address needs only the low half of an offset into shared memory, which is in range.
func (w *writer) address(v *ir.Value) string {
	base, offset := w.bases[v.Buffer], v.Args[0]
	add := func(x register, y any) register { return w.compute(x.class, "add.s"+x.class.bits(), x, y) }
	if offset.Op != ir.Const || offset.Imm != 0 {
		base = w.derive(derivation{offset, v.Buffer}, func() register { return add(base, w.as(base.class, offset)) })
	}
	if int64(int32(v.Imm)) != v.Imm {
		return memory(add(base, w.as(base.class, w.kernel.Const(ir.I64, v.Imm))), 0)
	}
	return memory(base, v.Imm)
}

// vector returns the suffix and the operand that move the given registers at once.
func vector(t ir.Type, names []string) (suffix, operand string) {
	if len(names) == 1 {
		return memoryType(t), names[0]
	}
	return fmt.Sprintf("v%d.%s", len(names), memoryType(t)), "{" + strings.Join(names, ", ") + "}"
}

func (w *writer) load(v *ir.Value, results []*ir.Value) {
	var names []string
	for _, result := range results {
		w.regs[result] = w.newRegister(fullClass(v.Type))
		names = append(names, w.regs[result].name)
	}
	name := "ld." + space(v.Buffer)
	if v.Buffer.Space == ir.Table || v.Buffer.Space == ir.Global && w.readOnly(v.Buffer) {
		name += ".nc"
	}
	suffix, operand := vector(v.Type, names)
	w.op(name+"."+suffix, operand, w.address(v))
}

// readOnly reports whether nothing writes b during the kernel, under any name.
func (w *writer) readOnly(b *ir.Buffer) bool {
	for other, access := range w.Accesses {
		if access.Writes && (other == b || access.OwnIndex && w.Accesses[b].OwnIndex && other.Elem == b.Elem) {
			return false
		}
	}
	return true
}

func (w *writer) store(v *ir.Value) {
	var names []string
	for _, value := range v.Args[1:] {
		names = append(names, w.held(value).name)
	}
	suffix, operand := vector(v.Type, names)
	w.op("st."+space(v.Buffer)+"."+suffix, w.address(v), operand)
}

func (w *writer) accessRegister(v *ir.Value) {
	slots := w.slots[v.Buffer]
	if slots == nil {
		slots = map[int64]register{}
		w.slots[v.Buffer] = slots
		for use := range ir.All(w.kernel.Body) {
			if _, ok := slots[use.Imm]; !ok && use.Buffer == v.Buffer && use.Op != ir.Zero {
				slots[use.Imm] = w.newRegister(fullClass(use.Type))
			}
		}
	}
	switch slot := slots[v.Imm]; v.Op {
	case ir.Load:
		w.regs[v] = w.compute(slot.class, "mov."+slot.class.untyped(), slot)
	case ir.Store:
		w.op("mov."+slot.class.untyped(), slot, w.full(v.Args[1]))
	default:
		for _, offset := range slices.Sorted(maps.Keys(slots)) {
			w.op("mov."+slots[offset].class.untyped(), slots[offset], 0)
		}
	}
}

// zero clears a buffer 16 bytes at a time. The threads of a block share the work.
func (w *writer) zero(b *ir.Buffer) {
	base, zero := w.bases[b], w.compute(word, "mov.u32", 0)
	bits, step := base.class.bits(), 16
	at, end := w.compute(base.class, "mov.u"+bits, base), w.compute(base.class, "add.u"+bits, base, padded(b))
	if b.Space == ir.Shared {
		w.op("mad.lo.u32", at, w.thread, 16, at)
		step *= w.kernel.Threads()
	}
	loop, done := w.newLabel(), w.newLabel()
	w.label(loop)
	w.branch(w.compute(predicate, "setp.ge.u"+bits, at, end), done)
	suffix, operand := vector(ir.U32, slices.Repeat([]string{zero.name}, 4))
	w.op("st."+space(b)+"."+suffix, memory(at, 0), operand)
	w.op("add.u"+bits, at, at, step)
	w.op("bra", loop)
	w.label(done)
}

func (w *writer) atomic(v *ir.Value) register {
	c, address, operand := fullClass(v.Type), w.address(v), w.held(v.Args[1])
	name := "atom." + space(v.Buffer) + "."
	switch update := strings.ToLower(string(v.Update)); {
	case v.Update == ir.AtomicCompareAndSwap:
		return w.compute(c, name+"cas."+c.untyped(), address, w.held(v.Args[2]), operand)
	case v.Update == ir.AtomicSwap:
		return w.compute(c, name+"exch."+c.untyped(), address, operand)
	case v.Update == ir.AtomicAdd && v.Type == ir.F32 && v.Buffer.Space == ir.Global:
		return w.addFloat32(address, operand)
	case v.Update == ir.AtomicAdd && v.Type.Integer():
		return w.compute(c, name+"add.u"+c.bits(), address, operand)
	case v.Update == ir.AtomicAnd, v.Update == ir.AtomicOr, v.Update == ir.AtomicXor:
		return w.compute(c, name+update+"."+c.untyped(), address, operand)
	default:
		return w.compute(c, name+update+"."+suffix(v.Type, c), address, operand)
	}
}

// addFloat32 avoids the flush of subnormals that the global atomic makes. Adding
// 2^-100 or more can neither notice a subnormal nor give one.
func (w *writer) addFloat32(address string, x register) register {
	retry, small, done := w.newLabel(), w.newLabel(), w.newLabel()
	w.branch(w.compute(predicate, "setp.lt.f32", w.compute(word, "abs.f32", x), "0f0D800000"), small)
	old := w.compute(word, "atom.global.add.f32", address, x)
	w.op("bra", done)
	w.label(small)
	w.op("ld.volatile.global.b32", old, address)
	w.label(retry)
	expected := w.compute(word, "mov.b32", old)
	sum := w.compute(word, "add.rn.f32", expected, x)
	w.branch(w.compute(predicate, "setp.eq.b32", sum, expected), done)
	w.op("atom.global.cas.b32", old, address, expected, sum)
	w.branch(w.compute(predicate, "setp.ne.b32", old, expected), retry)
	w.label(done)
	return old
}
