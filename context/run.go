package context

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Admit reports whether a ready gear may start. If not, its outputs have been
// failed, and it only remains to End it.
func (r *Runner) Admit(c *Context) bool {
	f, own := r.Examine(c)
	if f != nil {
		c.Fail(f, own, nil)
		r.finished(c, f, own)
	}
	return f == nil
}

// Examine is Admit without the failing. It returns what keeps the gear from
// starting, and whether that is its own fault.
func (r *Runner) Examine(c *Context) (f *Failure, own bool) {
	r.workFor(c.scope)
	f, own = c.obstacle()
	if f == nil && c.detailed {
		if err := c.size(); err != nil {
			return c.failure(err, nil), true
		}
	}
	return f, own
}

// Cancelled reports whether Admit will skip the gear for its scope's sake.
func (c *Context) Cancelled() bool { return c.scope.cancelled() }

// Started counts a gear whose kernel or iterator has been started.
func (r *Runner) Started() { r.started.Publish(r.started.Load() + 1) }

// obstacle returns what keeps c from running, and whether that is c's own
// fault.
func (c *Context) obstacle() (f *Failure, own bool) {
	if c.scope.cancelled() {
		return c.scope.cancellation(), false
	}
	if c.refusal != nil {
		return c.failure(c.refusal, nil), true
	}
	for _, a := range c.accesses {
		f := a.Meta.failure.Load()
		if f == viewed || f == partial {
			f = c.faultOfPart(a.Meta)
		}
		switch {
		case f == nil:
		case f == unwritten && a.Mode.Writes():
			a.Meta.failure.Publish(nil)
		case f == unwritten || f.final:
			return c.failure(a.Meta.explain(f), nil), true
		case a.Mode.needsValue():
			return f, false
		}
	}
	return nil, false
}

func (c *Context) failure(cause error, stack []byte) *Failure {
	return &Failure{err: &Error{Gear: c.name, Cause: cause, Stack: stack}}
}

// Failure blames c for the cause, unless that is only that its scope was closed while a
// device readied it.
func (c *Context) Failure(cause error) *Failure {
	if errors.Is(cause, ErrClosed) && c.scope.closed.Load() {
		return c.scope.cancellation()
	}
	return c.failure(cause, nil)
}

// A Misuse is a panic with which a device worker ends a user's function.
type Misuse struct{ Err error }

// Panicked blames c for the result of recover. It is called while the stack is
// still that of the panic.
func (c *Context) Panicked(value any) *Failure {
	if misuse, ok := value.(Misuse); ok {
		return c.failure(misuse.Err, debug.Stack())
	}
	return c.failure(panicCause(value), debug.Stack())
}

// Allows returns an error unless c's code for a device may use a data gear so.
func (c *Context) Allows(arg Arg) error {
	if err := arg.Meta.Ended(); err != nil {
		return err // such as a view that could not be made
	}
	switch held := (c.declared(arg.Meta) | c.declaredAround(arg.Meta)) & InOut; {
	case held == 0:
		return fmt.Errorf("%w: it uses %v; add that to the gear's arguments", ErrUndeclared, arg.Meta)
	case arg.Mode.Writes() && !held.Writes():
		return fmt.Errorf("%w: it writes %v; pass its Out() or InOut() to the gear", ErrUndeclared, arg.Meta)
	}
	return nil
}

// Fail fails the gear's outputs, except those that spare picks, and tells its
// scope. A continuation answers for the gear that it continues.
func (c *Context) Fail(f *Failure, own bool, spare func(*Meta) bool) {
	if c.detailed {
		c.detail.progress.failure, c.detail.progress.own = f, own
		if c.detail.trip.void = true; c.detail.hint {
			return
		}
	}
	for _, a := range c.accesses {
		if a.Mode.Writes() && (spare == nil || !spare(a.Meta)) {
			a.Meta.fail(f)
		}
	}
	if c.role == continuationRole {
		for _, a := range c.parent.accesses {
			if a.Mode.Writes() {
				a.Meta.fail(f)
			}
		}
	}
	g := c.scope.graph
	if own {
		g.counters.failed.Add(1)
	} else {
		g.counters.skipped.Add(1)
	}
	c.scope.report(f)
}

// Run runs a ready gear that has no iterator. If the body panics or exits, so
// does Run, and the worker calls Recover.
func (r *Runner) Run(c *Context) {
	if !r.Admit(c) {
		r.End(c)
		return
	}
	if r.Started(); c.private {
		r.beginPrivately(c)
	}
	r.lo, r.hi = Index{}, Index{1, 1, 1}
	r.finish(c, r.callBody(c))
}

// callBody calls a user's code.
func (r *Runner) callBody(c *Context) *Failure {
	r.call.gear = c
	r.badge.wear(c)
	if r.watch.on {
		return r.outcome(c, r.watchBody(c))
	}
	return r.outcome(c, c.body(r.call))
}

// outcome takes over from a body that has returned.
func (r *Runner) outcome(c *Context, err error) *Failure {
	r.hangUp()
	if f := r.aborted; f != nil {
		r.aborted = nil
		return f
	}
	if err != nil {
		return c.failure(err, nil)
	}
	return nil
}

func (r *Runner) hangUp() {
	r.call.gear = nil
	r.badge.doff()
	if len(r.left.children) > 0 || r.left.continuation != nil {
		r.newCall()
	}
}

func (r *Runner) newCall() {
	if len(r.calls) == 0 {
		r.calls = make([]Call, 256)
	}
	r.call, r.calls = &r.calls[0], r.calls[1:]
	r.call.runner = r
}

// finish takes over from a body that has ended.
func (r *Runner) finish(c *Context, f *Failure) {
	if f == nil && r.left.empty() {
		r.End(c)
		return
	}
	r.conclude(c, &r.left, f)
}

// Recover is called, with the result of recover, by a worker whose goroutine
// is unwinding. It fails the gear whose body did that. If the gear has an
// iterator, it returns the gear, of whose loop the worker is still a member.
func (r *Runner) Recover(value any) (iterated *Context) {
	c, f := r.call.gear, r.aborted
	if c == nil {
		panic(value) // a fault of the runtime's own
	}
	r.aborted = nil
	r.hangUp()
	r.watch.label.clear()
	if f == nil {
		f = c.Panicked(value)
	}
	if r.expressing {
		r.graph.endExpress(r, false)
	}
	if r.rider.wave != nil {
		r.dismount()
		r.LeaveWave()
	}
	if loop := c.Loop(); loop != nil {
		r.endChunk(c)
		loop.gather(r, f)
		return c
	}
	r.finish(c, f)
	return nil
}

// abort ends the body with an error, whether or not the body recovers.
func (call *Call) abort(cause error) {
	if call.gear == nil {
		panic(fmt.Errorf("%w: a Context is used after its body has returned; a child has its own", ErrInvalid))
	}
	if call.runner.aborted == nil {
		var inherited *Error
		if errors.As(cause, &inherited) {
			call.runner.aborted = &Failure{err: cause}
		} else {
			call.runner.aborted = call.gear.failure(cause, debug.Stack())
		}
	}
	panic(call.runner.aborted.err)
}
