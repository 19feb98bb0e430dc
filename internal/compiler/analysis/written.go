package analysis

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// byteSet marks bytes of a buffer. A nil set belongs to unreachable code, and
// stands for all of them.
type byteSet []bool

func (s byteSet) add(at, n int64) {
	for i := max(at, 0); i < min(at+n, int64(len(s))); i++ {
		s[i] = true
	}
}

// has ignores bytes outside the buffer, which a check keeps from being read.
func (s byteSet) has(at, n int64) bool {
	size := int64(len(s))
	return !slices.Contains(s[min(max(at, 0), size):min(max(at+n, 0), size)], false)
}

func intersect(a, b byteSet) byteSet {
	if a == nil {
		return b
	}
	for i := range b {
		a[i] = a[i] && b[i]
	}
	return a
}

// mustWrite follows control flow, and returns the bytes written on every path
// through a list. visit sees all but branches, and adds what they write.
func mustWrite(list []*ir.Value, written byteSet, exits map[*ir.Value]byteSet, visit func(*ir.Value, byteSet)) byteSet {
	for _, v := range list {
		switch v.Op {
		case ir.If:
			mustWrite(v.Body, slices.Clone(written), exits, visit)
		case ir.Block:
			mustWrite(v.Body, written, exits, visit)
			written = exits[v]
		case ir.Loop: // later trips start with more written than the first
			return mustWrite(v.Body, written, exits, visit)
		case ir.Jump:
			exits[v.Target] = intersect(exits[v.Target], written)
			return nil
		case ir.Fail:
			return nil
		default:
			visit(v, written)
		}
	}
	return written
}

// WrittenBeforeRead reports whether the list reads only bytes of a shared buffer
// that it has written, so that the buffer needs no clearing before it.
func WrittenBeforeRead(list []*ir.Value, buffer *ir.Buffer) bool {
	proved := true
	mustWrite(list, make(byteSet, buffer.Size), map[*ir.Value]byteSet{}, func(v *ir.Value, written byteSet) {
		if !proved || v.Op != ir.Phase {
			proved = proved && (v.Buffer != buffer || !v.Op.Reads() || readsOnly(v, nil, written))
			return
		}
		th := threadsOf(v)
		proved = !ir.Contains(v.Body, func(w *ir.Value) bool {
			return w.Buffer == buffer && w.Op.Reads() && !readsOnly(w, th.table(w.Args[0]), written)
		})
		for _, w := range v.Body {
			if w.Buffer == buffer && w.Op == ir.Store {
				for _, base := range th.table(w.Args[0]) {
					written.add(base+w.Imm, w.Width())
				}
			}
		}
	})
	return proved
}

// readsOnly checks the given bases, or else every one that may occur.
func readsOnly(read *ir.Value, bases []int64, written byteSet) bool {
	if bases != nil {
		return !slices.ContainsFunc(bases, func(base int64) bool { return !written.has(base+read.Imm, read.Width()) })
	}
	k := read.Args[0].Known
	for at := int64(0); at < int64(len(written)); at += read.Width() {
		if base := at - read.Imm; base >= k.Lo && base <= k.Hi && uint64(base)&^k.Ones == 0 && !written.has(at, read.Width()) {
			return false
		}
	}
	return true
}
