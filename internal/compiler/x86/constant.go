package x86

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Data is the definitions of constants, by name. A name follows from the
// contents, so the functions of a file can share theirs.
type Data map[string]string

func (d Data) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d)) {
		text.WriteString(d[name])
	}
	return text.String()
}

func (f *Function) homed(class Class, home string) *Reg {
	if f.homes[home] == nil {
		f.homes[home] = f.newReg(class, f.root)
		f.homes[home].home = home
	}
	return f.homes[home]
}

// Argument returns the word of the function's arguments that has the given name and offset.
func (f *Function) Argument(name string, offset int) *Reg {
	return f.homed(Scalar, fmt.Sprintf("%s+%d(FP)", name, offset))
}

// Int returns a scalar constant.
func (f *Function) Int(x int64) *Reg {
	r := f.homed(Scalar, fmt.Sprint("$", x))
	r.constant, r.bits = true, x
	return r
}

// Constant returns the value of a register from Int, or each element of one from Splat.
func (r *Reg) Constant() (bits int64, ok bool) { return r.bits, r.constant }

// Splat returns a vector of equal elements of 4 or 8 bytes. An instruction that
// may take it from memory must have elements of that size.
func (f *Function) Splat(size, bits int64) *Reg {
	name, word := fmt.Sprintf("d%x", uint64(bits)), uint64(bits)
	if size == 4 {
		name, word, bits = fmt.Sprintf("s%x", uint32(bits)), uint64(uint32(bits))*(1<<32+1), int64(int32(bits))
	}
	r := f.homed(Vector, name+"<>(SB)")
	if !r.constant {
		r.constant, r.bits, r.element = true, bits, size
		f.data[r.home] = fmt.Sprintf("SPLAT(%s, %#x)\n", name, word)
	}
	return r
}

// Elements returns a vector of elements of the given size, which must fill it.
func (f *Function) Elements(size int64, elements []int64) *Reg {
	if size >= 4 && slices.Min(elements) == slices.Max(elements) {
		return f.Splat(size, elements[0])
	}
	var bytes []byte
	for _, e := range elements {
		bytes = binary.LittleEndian.AppendUint64(bytes, uint64(e))[:len(bytes)+int(size)]
	}
	return f.homed(Vector, f.define(bytes, 0))
}

// Table returns the address of constant bytes. A vector's length before and
// after them can be read too.
func (f *Function) Table(bytes []byte) *Reg {
	symbol := f.define(bytes, 64)
	r := f.Pure(Scalar, "LEAQ "+symbol+", #d; ADDQ $64, #d")
	f.tables = append(f.tables, symbol)
	return r
}

func (f *Function) define(bytes []byte, margin int) (symbol string) {
	size := (len(bytes)+31)&^31 + 2*margin
	all := make([]byte, size)
	copy(all[margin:], bytes)
	hash := sha256.Sum256(all)
	name := fmt.Sprintf("t%x", hash[:7])
	if symbol = name + "<>(SB)"; f.data[symbol] != "" {
		return symbol
	}
	var text strings.Builder
	for at := margin; at < size-margin; at += 32 {
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(all[at+8*i:]) }
		fmt.Fprintf(&text, "WORDS(%s, %d, %#x, %#x, %#x, %#x)\n", name, at, word(0), word(1), word(2), word(3))
	}
	f.data[symbol] = fmt.Sprintf("%sGLOBL %s, RODATA|NOPTR, $%d\n", &text, symbol, size)
	return symbol
}
