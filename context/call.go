package context

import (
	stdcontext "context"
	"fmt"
	"unsafe"
)

// A Call is one call of a body: the view that the user's code has of its
// Context. A worker reuses it, unless the body spawned: a child's closure may then
// have captured it, and must find it dead.
type Call struct {
	gear   *Context // nil once the body has returned
	runner *Runner
}

// running returns the gear whose body this is.
func (call *Call) running() *Context {
	if call.gear == nil {
		call.abort(nil)
	}
	return call.gear
}

// Origin is where data gears created by the body belong.
func (call *Call) Origin() Origin { return Origin{Scope: call.running().scope, Call: call} }

// Context is done when the gear's scope is cancelled or closed.
func (call *Call) Context() stdcontext.Context { return call.running().scope.context() }

// Chunk is the box of indices that this call covers.
func (call *Call) Chunk() (lo, hi Index) {
	call.running()
	return call.runner.lo, call.runner.hi
}

// Extent is the size of the gear's whole iterator.
func (call *Call) Extent() Index {
	if c := call.running(); c.detailed {
		return c.Extent()
	}
	return Index{1, 1, 1}
}

// Args are the arguments, in order, of a gear that has a kernel.
func (call *Call) Args() []Arg { return call.running().Args() }

// Read returns the host copy of m, for reading.
func (call *Call) Read(m *Meta) unsafe.Pointer {
	if call.plainly(m, InOut) {
		return m.host
	}
	return call.read(m)
}

// Write returns the host copy of m, which becomes the only one.
func (call *Call) Write(m *Meta) unsafe.Pointer {
	if call.plainly(m, Out) {
		if m.blank.Load() {
			m.blank.Publish(false)
		}
		return m.host
	}
	return call.write(m)
}

// plainly reports whether the gear has few accesses, has declared m in one of
// the modes, and the value is good and has never left the host.
func (call *Call) plainly(m *Meta, modes Mode) bool {
	if call.gear == nil || len(call.gear.accesses) > fewAccesses {
		return false
	}
	for _, a := range call.gear.accesses {
		if a.Meta == m {
			return a.Mode&modes != 0 && m.failure.Load() == nil && m.residence.Load() == nil
		}
	}
	return false
}

func (call *Call) read(m *Meta) unsafe.Pointer {
	if call.running().modeOf(m) == 0 {
		call.abort(fmt.Errorf("%w: it reads %v; add its In() to the gear's arguments", ErrUndeclared, m))
	}
	if !m.readyOnHost(In) {
		call.bring(m, In)
	}
	return m.first()
}

func (call *Call) write(m *Meta) unsafe.Pointer {
	mode := call.running().modeOf(m)
	if !mode.Writes() {
		call.abort(fmt.Errorf("%w: it writes %v; pass its Out() or InOut() to the gear", ErrUndeclared, m))
	}
	if !m.readyOnHost(Out) {
		call.bring(m, mode)
	}
	return m.first()
}

// bring makes the transfer, if one is needed, at the moment that the body asks
// for the data. So a gear that only hands data on to GPU children moves none.
func (call *Call) bring(m *Meta, mode Mode) {
	m.noteReader(call.gear, mode)
	if err := m.useOnHost(mode, m.whole()); err != nil {
		call.abort(err)
	}
}

// modeOf is how c's body may use m: as declared, or fully if it is c's own.
func (c *Context) modeOf(m *Meta) Mode {
	mode := c.declared(m)
	switch {
	case mode != 0:
		return mode
	case c.owns(m):
		return InOut
	}
	return c.declaredAround(m)
}

func (c *Context) declared(m *Meta) (mode Mode) {
	accesses := c.accesses
	if len(accesses) > fewAccesses {
		accesses = accesses[c.accessAt[m]:][:1]
	}
	for i := range accesses {
		if accesses[i].Meta == m {
			mode |= accesses[i].Mode
		}
	}
	return mode
}

// A lineage is the identity of a gear that creates data, which outlives its
// Context.
type lineage struct {
	parent *lineage
	top    uint64 // the id of its ancestor that was spawned from outside
}

// identity may be called by the chunks of an iterator, or by siblings, at once,
// unless the caller says that it is alone.
func (c *Context) identity(alone bool) *lineage {
	if l := c.lineage.Load(); l != nil {
		return l
	}
	l := &lineage{top: c.root().id}
	if c.parent != nil {
		l.parent = c.parent.identity(false)
	}
	if alone {
		c.lineage.Publish(l)
	} else {
		c.lineage.CompareAndSwap(nil, l)
	}
	return c.lineage.Load()
}

// owns reports whether c's gear created m. A continuation also inherits what the
// descendants before it created, as they have all ended.
func (c *Context) owns(m *Meta) bool {
	own := c.holder().lineage.Load()
	for l := m.creator; l != nil; l = l.parent {
		if l == own || c.role != continuationRole {
			return l == own
		}
	}
	return false
}
