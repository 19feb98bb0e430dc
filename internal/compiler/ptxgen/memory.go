package ptxgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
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

func commas[T any](list []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",")
}

func (w *writer) access(v *ir.Value) {
	switch {
	case w.cells[v.Buffer]:
		w.accessCell(v)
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
func vector(t ir.Type, registers []register) (suffix, operand string) {
	if len(registers) == 1 {
		return memoryType(t), registers[0].name
	}
	return fmt.Sprintf("v%d.%s", len(registers), memoryType(t)), "{" + commas(registers) + "}"
}

func (w *writer) load(v *ir.Value, results []*ir.Value) {
	registers := make([]register, len(results))
	for i, result := range results {
		registers[i] = w.newRegister(fullClass(v.Type))
		w.regs[result] = registers[i]
	}
	w.transfer("", v, registers)
}

func (w *writer) store(v *ir.Value) {
	var registers []register
	for _, value := range v.Args[1:] {
		registers = append(registers, w.held(value))
	}
	w.transfer("", v, registers)
}

// transfer writes a load or a store, after a guard that may be empty.
func (w *writer) transfer(guard string, v *ir.Value, registers []register) {
	w.note(v)
	suffix, operand := vector(v.Type, registers)
	switch b := v.Buffer; {
	case v.Op.Writes():
		w.op(guard+"st."+space(b)+"."+suffix, w.address(v), operand)
	case b.Space == ir.Table || b.Space == ir.Global && w.readOnly(b):
		w.op(guard+"ld.global.nc."+suffix, operand, w.address(v))
	default:
		w.op(guard+"ld."+space(b)+"."+suffix, operand, w.address(v))
	}
}

// note lets gearstest name the line of a conflict.
func (w *writer) note(v *ir.Value) {
	if b := v.Buffer; w.Note == nil || v.Site == nil || b.Space != ir.Shared && (b.Space != ir.Global || w.readOnly(b)) {
		return
	}
	if n := w.Note(v.Site.Pos); n != w.noted && !strings.HasPrefix(n.File, source.GearsPath+"/") { // which edits to the runtime would move
		w.noted = n
		fmt.Fprintf(w.text, "\t%v\n", n)
	}
}

// readOnly reports whether nothing writes b during the kernel, under any name.
// A fragment cannot know.
func (w *writer) readOnly(b *ir.Buffer) bool {
	if w.cells != nil {
		return false
	}
	for other, access := range w.Accesses {
		if access.Writes && (other == b || access.OwnIndex && w.Accesses[b].OwnIndex && other.Elem == b.Elem) {
			return false
		}
	}
	return true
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
	suffix, operand := vector(ir.U32, slices.Repeat([]register{zero}, 4))
	w.op("st."+space(b)+"."+suffix, memory(at, 0), operand)
	w.op("add.u"+bits, at, at, step)
	w.op("bra", loop)
	w.label(done)
}

func (w *writer) atomic(v *ir.Value) register {
	w.note(v)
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
