package ir

import "slices"

// maxLookBack bounds how many stores a load is compared with.
const maxLookBack = 512

// Load reads a value at a byte offset. It reuses the last value read or written
// there, if no store since can have changed it.
func (b *Builder) Load(t Type, buffer *Buffer, offset *Value, site *Site) *Value {
	base, imm := b.Split(b.settle(offset))
	k := key{op: Load, t: t, args: [3]*Value{base}, imm: imm, buffer: buffer}
	if last := b.values[k]; last != nil && b.unchangedSince(last) {
		if last.Op == Store {
			return last.Args[1]
		}
		return last
	}
	v := b.emit(Value{Op: Load, Type: t, Args: []*Value{base}, Imm: imm, Buffer: buffer, Site: site, Known: Any(t)})
	b.remember(k, v)
	return v
}

// Store writes a value at a byte offset.
func (b *Builder) Store(buffer *Buffer, offset, value *Value, site *Site) {
	base, imm := b.Split(b.settle(offset))
	v := b.emit(Value{Op: Store, Type: value.Type, Args: []*Value{base, value}, Imm: imm, Buffer: buffer, Site: site})
	b.writes = append(b.writes, v)
	b.remember(key{op: Load, t: value.Type, args: [3]*Value{base}, imm: imm, buffer: buffer}, v)
}

// Atomic updates the value at a byte offset and returns the old one.
func (b *Builder) Atomic(update Update, buffer *Buffer, offset *Value, site *Site, operands ...*Value) *Value {
	base, imm := b.Split(b.settle(offset))
	t := operands[0].Type
	b.clobber()
	return b.emit(Value{
		Op: Atomic, Update: update, Type: t, Args: append([]*Value{base}, operands...),
		Imm: imm, Buffer: buffer, Site: site, Known: Any(t),
	})
}

// Zero clears a buffer.
func (b *Builder) Zero(buffer *Buffer) {
	b.writes = append(b.writes, b.emit(Value{Op: Zero, Buffer: buffer}))
}

// clobber notes that any memory may have changed.
func (b *Builder) clobber() { b.writes = append(b.writes, b.NewValue(Value{Op: Barrier})) }

func (b *Builder) unchangedSince(access *Value) bool {
	for i, w := range slices.Backward(b.writes) {
		if w.ID <= access.ID {
			break
		}
		if w.Op == Barrier || MayOverlap(w, access) || len(b.writes)-i > maxLookBack {
			return false
		}
	}
	return true
}

// MayOverlap reports whether two accesses by one thread can touch the same byte.
// Two arguments may be the same data gear.
func MayOverlap(x, y *Value) bool {
	switch {
	case x.Buffer != y.Buffer:
		if x.Buffer.Space != Global || y.Buffer.Space != Global || x.Buffer.Elem != y.Buffer.Elem {
			return false
		}
	case x.Op == Zero || y.Op == Zero:
		return true
	}
	return x.Args[0] != y.Args[0] || x.Imm < y.Imm+y.Width() && y.Imm < x.Imm+x.Width()
}
