package context

import (
	"reflect"
	"unsafe"
)

// This file lets a [Director] look at data without changing where it is current. The
// caller holds the data gear for a gear that has been admitted.

// Elem is the type of the data gear's elements.
func (m *Meta) Elem() reflect.Type { return m.elem }

// HoldsPointers reports whether the value is more than its bytes.
func (m *Meta) HoldsPointers() bool { return holdsPointers(m.elem) }

// Sides are the elements in a row, and the rows.
func (m *Meta) Sides() (width, height int) {
	if v := m.view(); v != nil {
		return v.box.Width(), v.box.Height()
	}
	return m.frame().Width(), m.frame().Height()
}

// Root is the array that m is a view of, or else m.
func (m *Meta) Root() *Meta { return m.root() }

// Fresh reports whether m has the zeros that it was made with.
func (m *Meta) Fresh() bool {
	root, box := m.locate()
	r := root.residence.Load()
	if r == nil || root.blank.Load() {
		return root.blank.Load()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, written := r.zeros.firstGap(box)
	return !written
}

// Good reports whether the data gear has a value.
func (m *Meta) Good() bool { return m.fault() == nil && m.lost() == nil }

// Peek returns a slice with a copy of the value, row after row with no gaps. What no
// memory can supply is zero.
func (m *Meta) Peek() reflect.Value {
	value := reflect.MakeSlice(reflect.SliceOf(m.elem), m.len, m.len)
	root, box := m.locate()
	r := root.residence.Load()
	switch {
	case m.Bytes() == 0:
	case r == nil || m.HoldsPointers():
		m.eachRow(value, func(host, dense reflect.Value) { reflect.Copy(dense, host) })
	default:
		r.mu.Lock()
		defer r.mu.Unlock()
		bytes, known := unsafe.Slice((*byte)(value.UnsafePointer()), m.Bytes()), area{}
		for in := range r.over(box) {
			in.current.each(box, func(part Box) {
				if _, lacks := known.firstGap(part); lacks {
					r.peekAt(root, in, part, Rows{Host: bytes[(part.Y0-box.Y0)*box.Width()+part.X0-box.X0:], Pitch: box.Width()})
					known = known.with(part)
				}
			})
		}
	}
	return value
}

func (r *residence) peekAt(root *Meta, in *Instance, part Box, to Rows) {
	from := in.rows(root, part)
	if in.place != hostPlace {
		_ = move(r.memory(in), to, from, part.Width(), part.Height()) // a lost device leaves zeros
		return
	}
	for y := range part.Height() {
		copy(to.Host[y*to.Pitch:][:part.Width()], from.Host[y*from.Pitch:])
	}
}

// Poke overwrites the value on the host with a slice such as Peek returns.
func (m *Meta) Poke(value reflect.Value) error {
	if err := m.useOnHost(Out, m.whole()); err != nil || m.Bytes() == 0 {
		return err
	}
	m.eachRow(value, func(host, dense reflect.Value) { reflect.Copy(host, dense) })
	return nil
}

func (m *Meta) eachRow(dense reflect.Value, f func(host, dense reflect.Value)) {
	if m.root().host == nil {
		return
	}
	width, height := m.Sides()
	pitch := m.root().frame().Width() * int(m.elem.Size())
	for y := range height {
		f(reflect.SliceAt(m.elem, unsafe.Add(m.first(), y*pitch), width), dense.Slice(y*width, (y+1)*width))
	}
}
