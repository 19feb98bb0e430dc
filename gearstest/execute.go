package gearstest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/census"
	"github.com/gogears/gogears/gearstest/internal/deep"
	"github.com/gogears/gogears/worker"
)

// work is the worker's goroutine. If a body exits it, another takes over.
func (r *run) work() {
	r.runner.Enlist()
	exited := true
	defer func() {
		if r.runner.Resign(); !exited {
			return
		}
		if c := r.runner.Recover(recover()); c != nil {
			r.runner.Leave(c)
		}
		r.running.outcome = "which panics"
		if _, where := here().describe(); where != "" {
			r.running.outcome += " at " + where
		}
		go func() {
			r.update(func() { r.worker = census.Self() })
			r.endStep()
			r.work()
		}()
	}()
	for s := range r.jobs {
		(&execution{run: r, step: s, c: s.gear.context}).execute()
		r.endStep()
	}
	exited = false
}

func (r *run) endStep() {
	r.runner.Flush()
	r.update(func() { r.running = nil })
}

// setChecking says whether the worker is in code of its own, which is sure to end.
func (r *run) setChecking(s *step, own bool) { r.update(func() { s.checking = own }) }

// An execution is a gear on the worker.
type execution struct {
	*run
	*step
	c      *meta.Context
	kernel *worker.Kernel
	pin    meta.Pin
	points int
	data   []*datum
	cut    int         // the answer about its split
	launch *simulation // nil unless its kernel has been interpreted
}

// A datum is a data gear that the gear holds.
type datum struct {
	meta.Access
	before  reflect.Value // as the gear is to find it
	after   reflect.Value // of an output
	old     reflect.Value // set if before has rubbish in place of this
	reached deep.Snapshot // of an input
}

func (e *execution) ask(dim dimension, among int) int { return e.choose(dim, e.gear.actorName, among) }

func (e *execution) execute() {
	c := e.c
	if c.Start(); !e.runner.Admit(c) {
		e.outcome = "which is skipped or refused"
		e.update(func() { e.cutShort = e.cutShort || c.Cancelled() })
		e.runner.End(c)
		return
	}
	if e.mayFail() && e.ask(gearFault, 2) == 1 {
		e.injected, e.remarks = fmt.Sprintf("%v fails", e.actor), []string{"that is injected"}
		e.fail(ErrInjected)
		return
	}
	e.prepare()
	if e.placeOnGPU() && e.runOnGPU() {
		return
	}
	e.runOnCPU()
}

func (e *execution) mayFail() bool {
	return e.failures && e.injected == "" && (e.failing == nil || slices.Contains(e.failing, e.name))
}

func (e *execution) fail(cause error) {
	e.c.Fail(e.c.Failure(cause), true, nil)
	if !errors.Is(cause, errNotSimulated) { // which has a finding to explain it
		e.outcome = "which fails"
	}
	e.runner.End(e.c)
}

// prepare takes the values that the gear is to find, and interprets its kernel on them.
// It does that wherever the gear will run, so spawn order alone shows what is wrong with a kernel.
func (e *execution) prepare() {
	_, kernel, pin := e.c.Code()
	e.kernel, _ = kernel.(*worker.Kernel)
	e.pin, e.points = pin, 1
	if loop := e.c.Loop(); loop != nil {
		e.points = loop.Points
	}
	for _, a := range e.c.Accesses() {
		d := &datum{Access: a, before: a.Meta.Peek()}
		if e.data = append(e.data, d); !a.Mode.Writes() {
			d.reached = deep.Unguarded(d.before)
		}
		if root := a.Meta.Root(); e.allReleased && e.arrays[root] == nil && root.Type() != root.Elem() {
			e.update(func() { e.arrays[root] = e.gear })
		}
	}
	if e.points == 0 {
		return
	}
	e.spoilOutputs()
	if e.points > 1 || e.kernel != nil {
		if e.cut = e.ask(split, splits); e.cut != whole {
			e.remarks = append(e.remarks, "its indices go "+splitNames[e.cut])
		}
	}
	if e.kernel != nil && (e.kernel.Generated != nil || pin != meta.OnCPU) {
		e.interpret()
	}
}

func (e *execution) runOnCPU() {
	c := e.c
	for _, d := range e.data {
		// Left alone, it would find the host's stale copy, and seem to have written that.
		if d.spoilable() {
			_ = d.Meta.Poke(d.before) // the body meets the same error
		}
	}
	e.runner.Started()
	e.setChecking(e.step, false)
	outcome, conclude := meta.Outcome{}, func() { e.runner.Leave(c) }
	if loop := c.Loop(); loop != nil {
		e.runner.Begin(c)
		loop.Members.Store(1)
		e.iterate(loop)
		outcome = loop.Outcome()
	} else {
		outcome, conclude = e.runner.RunDirected(c)
	}
	e.setChecking(e.step, true)
	e.inspectInputs()
	switch {
	case outcome.Failed:
		e.outcome = "which fails"
	case outcome.FirstChild != 0:
		e.restoreUntouched()
		e.adopt(outcome.FirstChild)
	case e.points > 0:
		for _, d := range e.data {
			if d.Mode.Writes() && (e.launch != nil || d.spoiled()) {
				d.after = d.Meta.Peek()
			}
		}
		e.inspectOutputs()
		e.compareBodies()
	}
	conclude()
}

func (e *execution) inspectInputs() {
	for _, d := range e.data {
		if d.Mode.Writes() {
			continue
		}
		if diff := deep.Diff(d.reached, deep.Unguarded(d.Meta.Peek()), 0); diff != nil {
			e.findWrittenInput(fmt.Sprintf("%v changes %s of %v from %s to %s.", e.gear, element(d.Meta, diff.Path), d.Meta, diff.A, diff.B))
		}
	}
}

func (r *run) findWrittenInput(detail string) {
	r.find(inputWritten, "a gear writes to its input", detail,
		"Other readers may run beside it, and other memories keep the old value. Declare InOut, or work on a copy.")
}
