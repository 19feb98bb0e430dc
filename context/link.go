package context

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// An edge is a node of a predecessor's list of successors.
type edge struct {
	to   *Context
	next *edge
}

// closedList replaces a list once its successors have been released.
var closedList = unsafe.Pointer(new(edge))

// A ref names a Context that may since have ended and been reused.
type ref struct {
	c  *Context
	id uint64
}

func (c *Context) ref() ref { return ref{c, c.id} }

// unfinished may be true of a Context that ends a moment later.
func (r ref) unfinished() bool {
	return r.c != nil && r.c.id == r.id && atomic.LoadPointer(&r.c.onEnd) != closedList
}

// order is what inference remembers about one data gear: its last writer and
// the readers since.
type order struct {
	writer  ref
	readers []ref
	// unwritten holds until a first writer is linked. Readers that come
	// before it are early: they wait for it, not it for them.
	unwritten bool
	// early are those readers, until the first writer is sure to run.
	early map[*Context]struct{}
	group *group // the latest
	parts *parts // nil unless views are in use
}

func (o *order) addReader(c *Context) {
	if len(o.readers) == cap(o.readers) && len(o.readers) >= 8 {
		// Data that is only ever read must not collect its readers for ever.
		o.readers = slices.DeleteFunc(o.readers, func(r ref) bool { return !r.unfinished() })
		o.readers = slices.Grow(o.readers, len(o.readers))
	}
	o.readers = append(o.readers, c.ref())
}

// note records an access that needs no edges from what o remembers.
func (o *order) note(c *Context, mode Mode) {
	if mode.Writes() {
		o.writer, o.readers = c.ref(), o.readers[:0]
	} else {
		o.addReader(c)
	}
}

// A linker turns the accesses of a batch of Contexts, in spawn order, into
// edges. No member of the batch starts before finish, so edges inside it need
// no atomic operations.
type linker struct {
	firstID uint64     // Contexts with this id or a later one are in the batch
	roots   []*Context // members that finish has to let go
	parking parking
	joined  []membership

	// About the member being linked:
	edges  int32
	shared bool // it has an edge from outside the batch
}

// held is added to awaited while a Context is in the batch, so that no
// predecessor can bring it to zero.
const held = 1 << 30

func (l *linker) begin(c *Context) {
	l.edges, l.shared = 0, false
	c.awaited = held
}

// end completes c's edges.
func (l *linker) end(c *Context) {
	switch {
	case l.shared:
		atomic.AddInt32(&c.awaited, l.edges+1-held)
	case l.edges == 0:
		c.awaited = 1
	default:
		c.awaited = l.edges
		return
	}
	l.roots = append(l.roots, c)
}

// finish lets the batch start, the earliest member last so that it ends up on
// top of a worker's stack.
func (l *linker) finish(r *Runner) {
	for _, c := range slices.Backward(l.roots) {
		r.release(c)
	}
	l.roots = l.roots[:0]
}

// access orders c after the conflicting accesses that o remembers.
func (l *linker) access(c *Context, a Access, o *order) {
	if c.viewed || o.parts != nil {
		if a = l.divided(c, a, o); a.Meta == nil {
			return
		}
	}
	switch {
	case c.commutes && l.commuteOnWhole(c, a.Meta, o):
	case o.unwritten && a.Mode.Writes():
		o.unwritten, o.writer = false, c.ref()
		l.parking.firstWriter(c, o)
	case o.unwritten:
		if l.parking.earlyReader(c, a.Meta, o) {
			l.edges++
		}
		o.addReader(c)
	case a.Mode.Writes():
		l.after(c, o.writer, a)
		for _, reader := range o.readers {
			l.after(c, reader, a)
		}
		o.writer, o.readers = c.ref(), o.readers[:0]
	default:
		l.after(c, o.writer, a)
		o.addReader(c)
	}
}

// after adds an edge from p to c, on account of the access a if there is one.
func (l *linker) after(c *Context, from ref, a Access) {
	p := from.c
	if p == nil || p.id != from.id || p == c {
		return
	}
	if p.blockers > 0 && c.dropHint() {
		return
	}
	list, mark := &p.onEnd, 2*c.id
	if c.mayShareDevice(p) && a.Meta != nil && a.Mode&counted == 0 {
		list, mark = &p.onLaunch, mark+1
	}
	if p.mark == mark {
		return
	}
	if p.id >= l.firstID {
		c.edges = append(c.edges, edge{c, (*edge)(*list)})
		*list = unsafe.Pointer(&c.edges[len(c.edges)-1])
	} else {
		// If p has been launched but runs elsewhere, its end is still to come.
		if !c.publishEdge(list) && (list == &p.onEnd || !from.unfinished() || c.joins(p, 0) || !c.publishEdge(&p.onEnd)) {
			return
		}
		l.shared = true
	}
	p.mark = mark
	l.edges++
	if p.blockers > 0 {
		c.blockedBy(cause{from, a.Meta})
	}
}

// publishEdge puts c in the list of a predecessor that may be ending, and
// reports whether it came in time.
func (c *Context) publishEdge(list *unsafe.Pointer) bool {
	if atomic.LoadPointer(list) == closedList {
		return false
	}
	c.edges = append(c.edges, edge{to: c})
	return c.edges[len(c.edges)-1].publish(list)
}

// publish adds e to a list, unless that is closed.
func (e *edge) publish(list *unsafe.Pointer) bool {
	for {
		head := atomic.LoadPointer(list)
		if head == closedList {
			return false
		}
		if e.next = (*edge)(head); atomic.CompareAndSwapPointer(list, head, unsafe.Pointer(e)) {
			return true
		}
	}
}
