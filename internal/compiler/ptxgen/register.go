package ptxgen

import (
	"fmt"
	"strconv"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// class is a size of register. Integers of 8 and 16 bits are kept extended in a
// word, and so is a 64-bit integer that is proved to fit in an int32.
type class uint8

const (
	predicate class = iota
	word
	double
	classes
)

func (c class) bits() string { return [...]string{"", "32", "64"}[c] }

func (c class) untyped() string { return [...]string{"pred", "b32", "b64"}[c] }

// register is a register or an immediate.
type register struct {
	name  string
	class class
}

func (r register) String() string { return r.name }

func narrow(v *ir.Value) bool { return v.Type.Integer() && v.Known.Within(ir.Any(ir.I32)) }

func classOf(v *ir.Value) class {
	if v.Type.Size() == 8 && narrow(v) {
		return word
	}
	return fullClass(v.Type)
}

func fullClass(t ir.Type) class {
	switch {
	case t == ir.Bool:
		return predicate
	case t.Size() == 8:
		return double
	}
	return word
}

// suffix names type t when it is computed in class c.
func suffix(t ir.Type, c class) string {
	switch {
	case t.Float():
		return t.String()
	case t.Signed():
		return "s" + c.bits()
	}
	return "u" + c.bits()
}

func (w *writer) newRegister(c class) register {
	w.counts[c]++
	return register{[...]string{"%p", "%r", "%d"}[c] + strconv.Itoa(w.counts[c]), c}
}

// op writes an instruction, whose operands print as with fmt.
func (w *writer) op(name string, operands ...any) {
	w.text.WriteString("\t" + name)
	for i, operand := range operands {
		w.text.WriteString(", "[max(1-i, 0):])
		fmt.Fprint(w.text, operand)
	}
	w.text.WriteString(";\n")
}

// compute writes an instruction whose result goes to a new register.
func (w *writer) compute(c class, name string, operands ...any) register {
	r := w.newRegister(c)
	w.op(name, append([]any{r}, operands...)...)
	return r
}

// derivation names a value converted to another class, or added to a buffer's address.
type derivation struct {
	value  *ir.Value
	buffer *ir.Buffer
}

// derive computes something once for the rest of the current scope.
func (w *writer) derive(d derivation, compute func() register) register {
	r, ok := w.derived[d]
	if !ok {
		r = compute()
		w.derived[d], w.scope = r, append(w.scope, d)
	}
	return r
}

func (w *writer) nested(write func()) {
	outer := len(w.scope)
	write()
	for _, d := range w.scope[outer:] {
		delete(w.derived, d)
	}
	w.scope = w.scope[:outer]
}

// as returns v in class c. Asking for a word of a wider integer gives its low half.
func (w *writer) as(c class, v *ir.Value) register {
	switch r := w.regs[v]; {
	case v.Op == ir.Const:
		return register{immediate(c, v), c}
	case r.class == c:
		return r
	case c == word:
		return w.derive(derivation{value: v}, func() register { return w.compute(word, "cvt.u32.u64", r) })
	default:
		return w.derive(derivation{value: v}, func() register { return w.compute(double, "cvt.s64.s32", r) })
	}
}

// full returns v in the class of its type.
func (w *writer) full(v *ir.Value) register { return w.as(fullClass(v.Type), v) }

// held is full for the places that take no immediate.
func (w *writer) held(v *ir.Value) register {
	r := w.full(v)
	if v.Op == ir.Const {
		return w.compute(r.class, "mov."+r.class.untyped(), r)
	}
	return r
}

func immediate(c class, v *ir.Value) string {
	switch {
	case v.Type == ir.F32:
		return fmt.Sprintf("0f%08X", v.Imm)
	case v.Type == ir.F64:
		return fmt.Sprintf("0d%016X", uint64(v.Imm))
	case c == word:
		return strconv.Itoa(int(int32(v.Imm)))
	case v.Imm < -1<<31:
		return fmt.Sprintf("0x%X", uint64(v.Imm))
	}
	return strconv.FormatInt(v.Imm, 10)
}
