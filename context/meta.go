package context

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/release"
)

// Meta is the record of one data gear. It is embedded in the user's typed
// handle and must not be copied.
//
// Recursive programs make one for each gear, so it is kept small. What every
// access reads comes last, beside a single value's own bytes.
type Meta struct {
	elem    reflect.Type
	len     int
	creator *lineage // the gear that created it, if one did
	ledger  atomic.Pointer[ledger]

	scope     *Scope
	failure   release.Pointer[Failure]  // nil while the value is good
	residence atomic.Pointer[residence] // nil while only the host is involved
	// host is the value in host memory. It is nil until first needed if the
	// array was made with a residence that has no host copy.
	host unsafe.Pointer
	// blank is set while the value is all zeros and nobody has written it, so
	// that any memory can have it without a transfer.
	blank release.Bool
	lent  atomic.Bool // private scopes may read it
	array bool
	// readOnly is set before the first use. A gear that would write m is always linked, and refused there.
	readOnly bool
	named    bool          // so that a trace need not fetch the ledger
	salt     atomic.Uint32 // see [Use.ID]; it fills what would be padding
}

// A ledger is the part of a Meta that many never need. Being apart, it also lets
// the linker and the gears work on different cache lines.
type ledger struct {
	order  order // guarded by Graph.linking
	opened bool  // the order has been set up
	name   string
	// rowLength is set for an array of several rows.
	rowLength int
	view      *View
	taints    atomic.Pointer[taints]
	kept      atomic.Uint32 // a Pin
	rent      rent
}

func (m *Meta) needLedger() *ledger {
	if m.ledger.Load() == nil {
		m.ledger.CompareAndSwap(nil, new(ledger))
	}
	return m.ledger.Load()
}

// An Origin is where a data gear is created: in a scope, and perhaps inside a
// running gear or a recorded stretch.
type Origin struct {
	Scope    *Scope
	Call     *Call
	Recorder *Recorder
}

// Go spawns a gear there.
func (o Origin) Go(g Gear) Task {
	if o.Recorder != nil {
		return o.Recorder.Go(g)
	}
	if o.Call != nil {
		return o.Call.Go(g)
	}
	return o.Scope.Go(g)
}

func (m *Meta) init(o Origin, elem reflect.Type, n int) {
	m.scope, m.elem, m.len = o.Scope, elem, n
	if o.Call != nil {
		o.Call.adopt(m)
	} else if r := recording(); r != nil {
		r.tape.once = true // each run needs new data gears
	}
}

// InitValue makes m the record of the single value at host.
func (m *Meta) InitValue(o Origin, elem reflect.Type, host unsafe.Pointer) {
	m.init(o, elem, 1)
	m.host = host
}

// InitWrapped makes m the record of the caller's n elements at host.
func (m *Meta) InitWrapped(o Origin, elem reflect.Type, host unsafe.Pointer, n int) {
	m.init(o, elem, n)
	m.array, m.host = true, host
	if m.Bytes() > 0 {
		if err := m.claim(o.Call); err != nil {
			m.refuse(err)
		}
	}
}

// InitZeros makes m the record of n zero elements.
func (m *Meta) InitZeros(o Origin, elem reflect.Type, n int) {
	m.init(o, elem, n)
	m.array = true
	if o.Call != nil {
		left := &o.Call.runner.left
		left.allocated = append(left.allocated, m)
	}
	if size := elem.Size(); size > 0 && uint64(n) > MaxBytes/uint64(size) {
		m.len = 0
		m.refuse(fmt.Errorf("%w: %d elements of %d bytes pass the limit of 1 TiB", ErrExtent, n, size))
		return
	}
	m.blank.Publish(true)
	// An array that only ever lives on a device should cost no host memory.
	if m.scope.graph.mayLiveOnDevice(m.Bytes()) {
		m.residence.Store(newResidence(m))
	} else if err := m.allocateHost(); err != nil {
		m.refuse(err)
	}
}

// InitRefused makes m the record of an array that could not be made.
func (m *Meta) InitRefused(o Origin, elem reflect.Type, cause error) {
	m.init(o, elem, 0)
	m.array = true
	m.refuse(cause)
}

// MaxBytes is the size of the largest array.
const MaxBytes = 1 << 40

// MarkEmpty makes a new, all-zero data gear wait for its first writer.
func (m *Meta) MarkEmpty() {
	m.blank.Publish(true)
	if m.failure.Load() == nil {
		m.failure.Publish(unwritten)
	}
}

// MarkReadOnly makes a new data gear of a scope refuse all writers.
func (m *Meta) MarkReadOnly() { m.readOnly = true }

func (m *Meta) unwritable() error {
	return fmt.Errorf("%w: %v is read-only; write to a copy", ErrInvalid, m)
}

// outerOrder is m's order among outside spawns. The caller holds Graph.linking.
func (m *Meta) outerOrder() *order {
	if l := m.ledger.Load(); l != nil && l.opened && m.creator == nil {
		return &l.order
	}
	return m.openOrder()
}

// openOrder counts the creator's ancestor as m's first writer. If that created m
// empty and left it so, m now waits for a writer like any other.
func (m *Meta) openOrder() *order {
	if v := m.view(); v != nil {
		return v.root.outerOrder()
	}
	l := m.needLedger()
	o := &l.order
	if !l.opened && m.creator != nil {
		o.writer = m.scope.graph.recent.find(m.creator.top)
	}
	l.opened = true
	// In this order: a writer clears the failure before it ends.
	if !o.writer.unfinished() && m.failure.Load() == unwritten {
		o.unwritten = true
	}
	return o
}

func (m *Meta) allocateHost() error {
	if bytes := uint64(m.Bytes()); bytes > 1<<30 && bytes > hostMemory() {
		return fmt.Errorf("%w: %d bytes do not fit this machine's %d", ErrOutOfMemory, bytes, hostMemory())
	}
	m.host = reflect.MakeSlice(reflect.SliceOf(m.elem), m.len, m.len).UnsafePointer()
	return nil
}

func (m *Meta) refuse(cause error) {
	m.host = nil
	f := &Failure{err: cause, final: true}
	m.failure.Publish(f)
}

// refused reports whether m was never validly made.
func (m *Meta) refused() bool {
	f := m.failure.Load()
	return f != nil && f.final && f != released
}

// fail takes the value away, unless the data gear has already ended or no writer can have touched it.
func (m *Meta) fail(f *Failure) {
	if m.root().readOnly {
		return
	}
	if old := m.failure.Load(); old == viewed {
		m.view().taint(f)
	} else if old == nil || !old.final {
		m.failure.Publish(f)
	}
}

// explain is the error of reading m while it has the failure f.
func (m *Meta) explain(f *Failure) error {
	switch {
	case f == unwritten:
		return fmt.Errorf("%w: %v is read, but the gear that created it never wrote it", ErrDeadlock, m)
	case f.final:
		return fmt.Errorf("%v: %w", m, f.err)
	}
	f.told.Store(true)
	return f.err
}

// Ended returns an error if the data gear was released or never validly made.
func (m *Meta) Ended() error {
	if f := m.fault(); f != nil && f.final {
		return m.explain(f)
	}
	return nil
}

// end releases the data gear. The caller has it to itself.
func (m *Meta) end() {
	if f := m.failure.Load(); f != nil && f.final {
		return
	}
	m.failure.Publish(released)
	if r := m.residence.Load(); r != nil {
		r.free()
	}
	if !m.array {
		reflect.NewAt(m.elem, m.host).Elem().SetZero()
	}
	m.host = nil
}

// Scope is the scope that owns the data gear.
func (m *Meta) Scope() *Scope { return m.scope }

// Name is the name that the user gave, if any.
func (m *Meta) Name() string {
	if m.named {
		return m.ledger.Load().name
	}
	return ""
}

// SetName names the data gear in errors and logs.
func (m *Meta) SetName(name string) { m.needLedger().name, m.named = name, true }

// SetRowLength says how a new array is cut into rows. It comes before the Init.
func (m *Meta) SetRowLength(n int) { m.needLedger().rowLength = n }

// frame is the box of all elements of m, which is no view.
func (m *Meta) frame() Box {
	if l := m.ledger.Load(); l != nil && l.rowLength > 0 {
		return Box{X1: l.rowLength, Y1: m.len / l.rowLength}
	}
	return Box{X1: m.len, Y1: 1}
}

// Len is the number of elements: 1 for a single value.
func (m *Meta) Len() int { return m.len }

// Bytes is the size of the value, without what it points to.
func (m *Meta) Bytes() int { return m.len * int(m.elem.Size()) }

// Type is []T for an array and T for a single value.
func (m *Meta) Type() reflect.Type {
	if m.array {
		return reflect.SliceOf(m.elem)
	}
	return m.elem
}

func (m *Meta) String() string {
	switch {
	case m.elem == nil:
		return "a data gear that no constructor made"
	case m.Name() != "":
		return fmt.Sprintf("data gear %q (%v)", m.Name(), m.Type())
	case m.IsView():
		return m.view().String()
	case m.array && m.len == 0 && m.refused():
		return fmt.Sprintf("data gear (%v)", m.Type())
	case m.array:
		return fmt.Sprintf("data gear (%v of %d)", m.Type(), m.len)
	}
	return fmt.Sprintf("data gear (%v)", m.elem)
}

// holdsPointers reports whether a value of type t means nothing in another memory.
func holdsPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return t.Len() > 0 && holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() { //nolint:modernize // an iterator would allocate on every call
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128
	}
}
