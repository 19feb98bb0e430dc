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
	probed []reflect.Value
}

// A datum is a data gear that the gear holds.
type datum struct {
	meta.Access
	before  reflect.Value // as the gear is to find it
	after   reflect.Value // of an output
	old     reflect.Value // set if before has rubbish in place of this
	fresh   bool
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
	if e.failGears && e.injected == "" && (e.failing == nil || slices.Contains(e.failing, e.name)) && e.ask(gearFault, 2) == 1 {
		e.injected, e.step.notes = fmt.Sprintf("%v fails", e.actor), []string{"that is injected"}
		e.fail(ErrInjected)
		return
	}
	e.prepare()
	if e.placeOnGPU() && e.runOnGPU() {
		return
	}
	e.runOnCPU()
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
			e.step.notes = append(e.step.notes, "its indices go "+splitNames[e.cut])
		}
	}
	if e.kernel != nil && (e.kernel.Generated != nil || pin != meta.OnCPU) {
		e.interpret()
	}
}

func (e *execution) placeOnGPU() bool {
	switch {
	case e.kernel == nil || e.points == 0 || e.pin == meta.OnCPU:
		return false
	case e.launch == nil:
		return e.gear.body == nil
	case !e.c.CanRunOnCPU():
		return true
	}
	return e.device.Err() == nil && e.ask(place, 2) == 1
}

// What may befall the GPU.
const (
	noRoom = iota + 1
	lostDuring
	lostAfter
	deviceFaults
)

var faultNames = [deviceFaults]string{noRoom: "the GPU has no room for ", lostDuring: "the GPU is lost during ", lostAfter: "the GPU is lost after "}

// runOnGPU reports whether it has ended the gear, which may not have fitted.
func (e *execution) runOnGPU() bool {
	fault := 0
	if e.failDevice && e.injected == "" {
		if fault = e.ask(deviceFault, deviceFaults); fault != 0 {
			e.injected, e.step.notes = fmt.Sprint(faultNames[fault], e.actor), append(e.step.notes, faultNames[fault]+"it")
		}
	}
	e.device.change(func() { e.device.full = fault == noRoom })
	err := e.stage()
	e.device.change(func() { e.device.full = false })
	if errors.Is(err, meta.ErrOutOfMemory) && e.c.CanRunOnCPU() {
		return false
	}
	e.onGPU = true
	e.runner.Started()
	e.runner.Begin(e.c)
	if fault == lostDuring {
		e.device.lose()
	}
	if err == nil {
		err = e.commit()
	}
	if err != nil {
		e.fail(err)
		return true
	}
	if e.runner.End(e.c); fault == lostAfter {
		e.device.lose()
	}
	return true
}

// stage brings the data to the GPU, and sees that it has there what the host has.
func (e *execution) stage() error {
	for _, d := range e.data {
		if !d.Staged(e.device.place) {
			if err := d.Stage(e.device.place); err != nil {
				return err
			}
		}
		if d.Mode&meta.In == 0 {
			continue
		}
		there := reflect.MakeSlice(d.before.Type(), d.before.Len(), d.before.Len())
		if err := e.device.eachRow(e.c, d.Meta, deep.Bytes(there), func(address uint64, row []byte) error { return e.device.Download(row, address) }); err != nil {
			return err
		}
		if diff := deep.Diff(deep.Of(d.before), deep.Of(there), 0); diff != nil {
			e.find(staleCopy, "a data gear is changed behind the runtime's back",
				fmt.Sprintf("%s of %v is %s on the host, but %s on the GPU, where %v is about to read it.", element(d.Meta, diff.Path), d.Meta, diff.A, diff.B, e.gear),
				"Something has kept a slice that it gave to FromSlice or had from Read or Write. Use CopyFrom, or a gear that holds the data gear.")
		}
	}
	return nil
}

// commit leaves on the GPU what the kernel has computed.
func (e *execution) commit() error {
	if e.launch == nil {
		return errNotSimulated
	}
	e.device.change(func() { e.device.launches++ })
	if err := errors.Join(e.device.Err(), e.launch.fault); err != nil {
		return err
	}
	for i, d := range e.data {
		if d.Mode.Writes() {
			d.after = e.launch.outputs[i]
			if err := e.device.eachRow(e.c, d.Meta, deep.Bytes(d.after), e.device.Upload); err != nil {
				return err
			}
			d.Meta.Written(e.device.place)
		}
	}
	e.inspectOutputs()
	return nil
}

func (e *execution) runOnCPU() {
	c := e.c
	for _, d := range e.data {
		if d.old.IsValid() {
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
		e.outcome, e.void = "which fails", e.void || e.probed != nil
	case outcome.FirstChild != 0:
		e.restoreUntouched()
		e.adopt(outcome.FirstChild)
	case e.points > 0:
		for _, d := range e.data {
			if d.Mode.Writes() && (e.launch != nil || slices.ContainsFunc(e.data, (*datum).spoilable)) {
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
			e.find(inputWritten, "a gear writes to its input",
				fmt.Sprintf("%v changes %s of %v from %s to %s.", e.gear, element(d.Meta, diff.Path), d.Meta, diff.A, diff.B), declareInOut)
		}
	}
}

const declareInOut = "Other readers may run beside it, and other memories keep the old value. Declare InOut, or work on a copy."
