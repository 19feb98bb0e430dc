package model

import (
	"context"
	"errors"
	"slices"

	"github.com/gogears/gogears/gears"
)

// A Machine is what a program runs on.
type Machine struct {
	GPU bool
	// Flaky says that the driver may fail at any call. Whatever has passed through
	// a GPU gear may then fail too; all else is unharmed, and nothing is wrong.
	Flaky bool
	// Scarce says that the GPU may hold no more than the WorkingSet. That costs
	// transfers, and changes nothing else.
	Scarce bool
	// Roaming says that a gear may run wherever it has a body, on any of several GPUs,
	// and that reads are followed by hints. That too changes only the transfers.
	Roaming bool
}

// A Prediction is what running a program one gear at a time gives.
type Prediction struct {
	program *Program
	machine Machine
	steps   []outcome
	runs    []run // by gear
	// Stats has the counters, with Skipped counted in Failed. They hold only if Exact.
	Stats gears.Stats
	Exact bool
	// WorkingSet is the most bytes that one GPU gear needs at once.
	WorkingSet int
}

// An outcome is the prediction for one step.
type outcome struct {
	omit    bool // it would wait for ever for a promise that a later step keeps
	values  []int
	failure []cause
	unsure  bool // any error is acceptable
	lenient bool // and so is none
}

// A run is the prediction for one gear's CPU body.
type run struct {
	indices int  // 0 if it is not called
	partial bool // it fails, so its other chunks may be dropped
	unsure  bool
}

// Planted errors.
var (
	errBody    = errors.New("the body's own error")
	errPromise = errors.New("a broken promise")
)

type predictor struct {
	*Prediction
	data     []*state
	scopes   []scopeState
	queue    *queue
	promises map[int]*work
}

type scopeState struct {
	cancelled bool
	failures  []cause // since the last wait
	unsure    bool
}

// Predict runs the program sequentially.
func Predict(program *Program, machine Machine) *Prediction {
	p := &predictor{
		Prediction: &Prediction{program: program, machine: machine, runs: make([]run, program.Gears), Exact: !machine.Flaky && !machine.Scarce && !machine.Roaming},
		data:       make([]*state, len(program.Data)),
		scopes:     make([]scopeState, len(program.Scopes)),
		queue:      newQueue(),
		promises:   map[int]*work{},
	}
	for i, s := range program.Steps {
		p.steps = append(p.steps, p.step(s, i))
	}
	for _, s := range p.data {
		if s != nil && s.allocated {
			p.Stats.DeviceBytes += int64(len(s.values)) * elementBytes
		}
	}
	return p.Prediction
}

func (p *predictor) step(s Step, salt int) outcome {
	switch s.Action {
	case Create:
		if p.create(s.Datum).unwritten {
			p.queue.empty[s.Datum] = false
		}
	case Spawn, Release:
		p.queue.add(p.workOf(s, false))
		p.withdraw()
	case Await, Read, Take:
		return p.read(s)
	case Write:
		return p.write(s, salt)
	case Promise:
		p.promises[s.Datum] = &work{modes: map[int]Mode{s.Datum: Out}, held: true}
		p.queue.add(p.promises[s.Datum])
	case KeepPromise, FailPromise:
		p.settle(s, salt)
	case Open:
		p.scopes[s.Scope].cancelled = p.scopes[p.program.Scopes[s.Scope].Parent].cancelled
	case Wait:
		return p.wait(s.Scope)
	case Cancel, Close:
		return p.end(s)
	}
	return outcome{}
}

func (p *predictor) create(d int) *state {
	p.data[d] = newState(p.program.Data[d], d)
	return p.data[d]
}

func (p *predictor) doomed(d int) bool { return p.program.Scopes[p.program.Data[d].Scope].Doomed }

// stuck is the outcome of a wait for what no gear can produce.
func (p *predictor) stuck() outcome {
	return outcome{omit: len(p.promises) > 0, failure: []cause{{kind: gears.ErrDeadlock}}}
}

func (p *predictor) read(s Step) outcome {
	d := p.data[s.Datum]
	if p.queue.blocks(s.Datum, In) || s.Action == Take && p.queue.blocks(s.Datum, InOut) {
		o := p.stuck()
		if !p.queue.blocks(s.Datum, In) {
			// Take may meet the first writer's failure before it queues behind the readers.
			o.failure, o.unsure = append(o.failure, d.unreadable()...), d.unsure
		}
		return o
	}
	o := outcome{failure: d.unreadable(), unsure: d.unsure || p.doomed(s.Datum)}
	if len(o.failure) == 0 && s.Action != Await {
		d.fetch(host, s.Lo, s.Hi, &p.Stats)
		o.values = slices.Clone(d.values[s.Lo:s.Hi])
		if s.Action == Take {
			d.release()
		}
	}
	return o
}

func (p *predictor) write(s Step, salt int) (o outcome) {
	d, values := p.data[s.Datum], p.program.Data[s.Datum].fill(s.Hi-s.Lo, salt)
	whole, scope := len(values) == len(d.values), p.program.Data[s.Datum].Scope
	// A write does not wait for a missing producer: it is left to a gear.
	late := p.queue.blocks(s.Datum, Out)
	w := &work{modes: map[int]Mode{s.Datum: Out}, scope: scope}
	w.run = func() {
		if d.released || !whole {
			o.failure, o.unsure = d.unreadable(), d.unsure
		}
		if len(o.failure) == 0 {
			copy(d.values[s.Lo:], values)
			d.wrote(host, s.Lo, s.Hi)
			d.unsure = o.unsure
		}
		if late {
			p.scopes[scope].unsure = true
		}
	}
	if late {
		w.gear, p.Exact = &Gear{ID: -1}, false
	}
	p.queue.add(w)
	if late {
		return outcome{unsure: p.doomed(s.Datum)}
	}
	if p.anyCancelled() {
		// The cancellation may not yet have freed what this write follows.
		o.lenient, p.scopes[scope].unsure = true, true
	}
	o.unsure = o.unsure || p.doomed(s.Datum)
	return o
}

func (p *predictor) anyCancelled() bool {
	for i, s := range p.scopes {
		if s.cancelled && p.program.Scopes[i].Doomed {
			return true
		}
	}
	return false
}

func (p *predictor) settle(s Step, salt int) {
	w, d := p.promises[s.Datum], p.data[s.Datum]
	delete(p.promises, s.Datum)
	w.held, w.run = false, func() {
		if s.Action == FailPromise {
			d.fail([]cause{{kind: errPromise}})
			return
		}
		d.values = p.program.Data[s.Datum].fill(len(d.values), salt)
		d.wrote(host, 0, len(d.values))
	}
	p.queue.advance()
}

func (p *predictor) wait(scope int) outcome {
	s := &p.scopes[scope]
	o := outcome{failure: s.failures, unsure: s.unsure}
	if slices.ContainsFunc(p.queue.waiting, func(w *work) bool { return w.gear != nil && w.scope == scope }) {
		if o = p.stuck(); o.omit {
			return o
		}
	}
	o.unsure = o.unsure || p.program.Scopes[scope].Doomed
	s.failures, s.unsure = nil, false
	return o
}

func (p *predictor) end(s Step) outcome {
	for i := range p.scopes {
		if p.program.encloses(s.Scope, i) {
			p.scopes[i].cancelled = true
		}
	}
	p.withdraw()
	if s.Action == Cancel {
		return outcome{}
	}
	for d, datum := range p.program.Data {
		if datum.Scope == s.Scope && p.data[d] != nil {
			p.data[d].allocated = false
		}
	}
	return outcome{unsure: p.program.Scopes[s.Scope].Doomed}
}

// withdraw lets cancelled gears go without the empty data that they were to read.
func (p *predictor) withdraw() {
	for _, w := range p.queue.waiting {
		if w.gear != nil && p.scopes[w.scope].cancelled {
			w.reads = nil
		}
	}
	p.queue.advance()
}

var cancellation = []cause{{kind: context.Canceled}, {kind: gears.ErrClosed}}
