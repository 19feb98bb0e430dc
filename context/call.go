package context

import (
	stdcontext "context"
	"fmt"
	"unsafe"
)

// A Call is one call of a body: the view that the user's code has of its
// Context. It belongs to the worker and is reused for the next call.
type Call struct {
	gear    *Context
	lo, hi  Index
	runner  *Runner
	aborted *Failure
	offspring
}

// running returns the gear whose body this is.
func (call *Call) running() *Context {
	if call.gear == nil {
		call.abort(nil)
	}
	return call.gear
}

// Origin is where data gears created by the body belong.
func (call *Call) Origin() Origin { return Origin{call.running().scope, call} }

// Context is done when the gear's scope is cancelled or closed.
func (call *Call) Context() stdcontext.Context { return call.running().scope.ctx }

// Chunk is the box of indices that this call covers.
func (call *Call) Chunk() (lo, hi Index) { return call.lo, call.hi }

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
	if call.running().modeOf(m) == 0 {
		call.abort(fmt.Errorf("%w: it reads %v; add its In() to the gear's arguments", ErrUndeclared, m))
	}
	if !m.readyOnHost(In) {
		call.bring(m, In)
	}
	return m.host
}

// Write returns the host copy of m, which becomes the only one.
func (call *Call) Write(m *Meta) unsafe.Pointer {
	mode := call.running().modeOf(m)
	if !mode.Writes() {
		call.abort(fmt.Errorf("%w: it writes %v; pass its Out() or InOut() to the gear", ErrUndeclared, m))
	}
	if !m.readyOnHost(Out) {
		call.bring(m, mode)
	}
	return m.host
}

// bring makes the transfer, if one is needed, at the moment that the body asks
// for the data. So a gear that only hands data on to GPU children moves none.
func (call *Call) bring(m *Meta, mode Mode) {
	if err := m.useOnHost(mode, m.whole()); err != nil {
		call.abort(err)
	}
}

// modeOf is how c holds m: as declared, or fully if c created it.
func (c *Context) modeOf(m *Meta) (mode Mode) {
	accesses := c.accesses
	if len(accesses) > fewAccesses {
		accesses = accesses[c.accessAt[m]:][:1]
	}
	for i := range accesses {
		if accesses[i].Meta == m {
			mode |= accesses[i].Mode
		}
	}
	if mode == 0 && c.created(m) {
		return InOut
	}
	return mode
}

func (c *Context) created(m *Meta) bool { return m.creator == c.holder().id && m.scope == c.scope }
