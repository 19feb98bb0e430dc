package context

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"unsafe"
)

// A View makes a Meta stand for a box of another, its root. It has no state to speak
// of: order, failure and coherence are kept by the root, box by box. Nothing points
// from a root to its views for longer than gears use them, so they are garbage like
// any other value.
//
// A view's own failure is always [viewed], which keeps it off every fast path.
type View struct {
	ledger ledger
	root   *Meta
	box    Box
	frame  Box // all of the root
	// seats are by Place, and made when a device first meets the view.
	seats atomic.Pointer[[]seat]
}

// InitView makes m the record of a box of the root of an array or view. The box is
// inside it.
func (m *Meta) InitView(v *View, of *Meta, box Box) {
	root := of.root()
	v.root, v.box, v.frame = root, box, root.frame()
	m.scope, m.elem, m.creator, m.len, m.array = root.scope, root.elem, root.creator, box.size(), true
	v.ledger.view = v
	m.ledger.Store(&v.ledger)
	m.failure.Publish(viewed)
}

// InitRefusedView makes m the record of a view that could not be made.
func (m *Meta) InitRefusedView(of *Meta, cause error) {
	m.scope, m.elem, m.creator, m.array = of.scope, of.elem, of.creator, true
	m.failure.Publish(&Failure{err: cause, final: true, cutFrom: cmp.Or(of.cutFrom(), of)})
}

func (m *Meta) cutFrom() *Meta {
	if f := m.failure.Load(); f != nil {
		return f.cutFrom
	}
	return nil
}

// holdAroundMisfits has a gear that would write a view that does not fit fail all that the view
// was cut from. Nobody knows which elements were meant, so none may go on to read as good.
func (c *Context) holdAroundMisfits() {
	for _, a := range c.accesses {
		if around := a.Meta.cutFrom(); around != nil && a.Mode.Writes() {
			c.refuse(a.Meta.Ended())
			c.hold(around, a.Mode&InOut)
		}
	}
}

// IsView reports whether m is a part of another data gear.
func (m *Meta) IsView() bool { return m.failure.Load() == viewed }

// view returns nil for any other data gear.
func (m *Meta) view() *View {
	if !m.IsView() {
		return nil
	}
	return m.ledger.Load().view
}

// root is the data gear that m is a view of, or else m.
func (m *Meta) root() *Meta {
	if v := m.view(); v != nil {
		return v.root
	}
	return m
}

// Box is the view's place in its root.
func (v *View) Box() Box { return v.box }

// RowLength is the number of elements in each row of the root.
func (v *View) RowLength() int { return v.frame.X1 }

// StrideArg is the argument that gives a view's stride, wherever the gear runs.
func (m *Meta) StrideArg() Arg {
	return Arg{Meta: m, Word: uint64(m.view().RowLength()), Scalar: Stride | 8}
}

// offset is the number of the root's bytes before the view's first.
func (v *View) offset() int {
	if v.box.empty() {
		return 0
	}
	return (v.box.Y0*v.frame.X1 + v.box.X0) * int(v.root.elem.Size())
}

// Gapped reports whether m is a view whose rows do not follow each other in memory.
func (m *Meta) Gapped() bool {
	v := m.view()
	return v != nil && !v.box.empty() && v.box.Height() > 1 && v.box.Width() < v.frame.X1
}

// NeedDense ends the body unless m's elements can be a slice.
func (call *Call) NeedDense(m *Meta) {
	if m.Gapped() {
		call.abort(fmt.Errorf("%w: %v has gaps between its rows, and so is no slice; use ReadGrid or WriteGrid", ErrExtent, m))
	}
}

// Alignment divides the address of every data gear on a device, but for some views.
const Alignment = 16

// misaligned is the same on all devices; see [View.piece].
func misaligned(a Arg) bool {
	return a.IsData() && a.Meta.IsView() && a.Meta.view().offset()%Alignment != 0
}

// first is the address of m's first element on the host.
func (m *Meta) first() unsafe.Pointer {
	if v := m.view(); v != nil {
		return unsafe.Add(v.root.host, v.offset())
	}
	return m.host
}

// boxes returns where two data gears are, if they have one root and are not both that.
func boxes(m, n *Meta) (a, b Box, related bool) {
	switch v, w := m.view(), n.view(); {
	case v != nil && w != nil:
		return v.box, w.box, v.root == w.root
	case v != nil:
		return v.box, v.frame, v.root == n
	case w != nil:
		return w.frame, w.box, w.root == m
	}
	return a, b, false
}

// straddles reports whether m and n share elements without being one Meta.
func (m *Meta) straddles(n *Meta) bool {
	a, b, related := boxes(m, n)
	return related && m != n && a.overlaps(b)
}

// crosses reports whether two gears conflict through different Metas.
func (c *Context) crosses(d *Context) bool {
	for _, a := range c.accesses {
		for _, b := range d.accesses {
			if (a.Mode | b.Mode).Writes() && a.Meta.straddles(b.Meta) {
				return true
			}
		}
	}
	return false
}

// declaredAround is how c may use m on account of holding something that contains it.
func (c *Context) declaredAround(m *Meta) (mode Mode) {
	if m.len == 0 && m.Ended() != nil {
		return InOut // a view that could not be made: using it says why
	}
	for _, a := range c.accesses {
		if outer, inner, related := boxes(a.Meta, m); related && (outer.contains(inner) || inner.empty()) {
			mode |= a.Mode
		}
	}
	return mode
}

// unifyViews makes arguments that are the same box the same Meta, so that nothing
// after this has to ask.
func unifyViews(args []Arg) {
	for i := range args {
		if m := args[i].Meta; m == nil || !m.IsView() {
			continue
		}
		for _, other := range args {
			if other.Meta == nil {
				continue
			}
			if a, b, related := boxes(args[i].Meta, other.Meta); related && a == b {
				if args[i].Meta = other.Meta; !other.Meta.IsView() {
					break
				}
			}
		}
	}
}

// checkViews refuses a gear that writes elements which it also holds as part of
// another box. A device may have the two in different allocations.
func (c *Context) checkViews() {
	var seen map[*Meta]*atlas[int]
	if len(c.accesses) > fewAccesses {
		seen = map[*Meta]*atlas[int]{}
	}
	for i, a := range c.accesses {
		if seen == nil || !a.Meta.IsView() {
			for j := range c.accesses {
				c.reconcile(i, j)
			}
			continue
		}
		v := a.Meta.view()
		if seen[v.root] == nil {
			seen[v.root] = new(atlas[int])
		}
		for _, p := range seen[v.root].over(nil, v.box) {
			c.reconcile(i, p.value)
		}
		seen[v.root].add(v.box, i)
	}
}

func (c *Context) reconcile(i, j int) {
	a, b := &c.accesses[i], &c.accesses[j]
	if !(a.Mode | b.Mode).Writes() || !a.Meta.straddles(b.Meta) {
		return
	}
	if one, other, _ := boxes(a.Meta, b.Meta); one == other {
		a.Mode |= b.Mode
		b.Mode = a.Mode
		return
	}
	c.refuse(fmt.Errorf("%w: it is given both %v and %v, and writes one of them; write to a second array, or pass one view that has them both",
		ErrOverlap, c.accesses[min(i, j)].Meta, c.accesses[max(i, j)].Meta))
}

func (v *View) String() string {
	b := v.box
	if v.frame.Y1 == 1 {
		return fmt.Sprintf("elements %d to %d of %v", b.X0, b.X1, v.root)
	}
	return fmt.Sprintf("the %dx%d tile at (%d, %d) of %v", b.Width(), b.Height(), b.X0, b.Y0, v.root)
}
