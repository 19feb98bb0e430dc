package model

import (
	"context"
	"fmt"

	"github.com/gogears/gogears/gears"
)

// A runner makes a program's calls on a real runtime. Each entry of its tables
// is written once, by the goroutine that creates or spawns the thing.
type runner struct {
	*Prediction
	data     []handle
	promises map[int]promise
	scopes   []*gears.Scope
	cancels  []context.CancelFunc
	tasks    []gears.Task
	tallies  []tally
}

func newRunner(p *Prediction, rt *gears.Runtime) *runner {
	r := &runner{
		Prediction: p,
		data:       make([]handle, len(p.program.Data)),
		promises:   map[int]promise{},
		scopes:     make([]*gears.Scope, len(p.program.Scopes)),
		cancels:    make([]context.CancelFunc, len(p.program.Scopes)),
		tasks:      make([]gears.Task, p.program.Gears),
		tallies:    make([]tally, p.program.Gears),
	}
	r.scopes[0] = rt.Scope
	return r
}

func (r *runner) create(o gears.Owner, d int) {
	r.data[d] = newHandle(o, r.program.Data[d], d, fmt.Sprint("d", d))
}

func (r *runner) step(ctx context.Context, o gears.Owner, s Step, salt int) (values []int, err error) {
	switch scope := r.scopes[s.Scope]; s.Action {
	case Create:
		r.create(r.scopes[r.program.Data[s.Datum].Scope], s.Datum)
	case Spawn:
		r.tasks[s.Gear.ID] = gears.Go(o, r.build(s.Gear))
	case Open:
		inner, cancel := context.WithCancel(ctx)
		r.scopes[s.Scope], r.cancels[s.Scope] = r.scopes[r.program.Scopes[s.Scope].Parent].NewScope(inner), cancel
	case Wait:
		err = scope.Wait(ctx)
	case Cancel:
		r.cancels[s.Scope]()
	case Close:
		defer r.cancels[s.Scope]()
		err = scope.Close()
	default:
		return r.dataStep(ctx, s, salt)
	}
	return nil, err
}

func (r *runner) dataStep(ctx context.Context, s Step, salt int) (values []int, err error) {
	switch d, datum := r.data[s.Datum], r.program.Data[s.Datum]; s.Action {
	case Await:
		err = d.Wait(ctx)
	case Read:
		if s.Hi-s.Lo == datum.len() {
			return d.Get(ctx)
		}
		values = make([]int, s.Hi-s.Lo)
		err = d.CopyTo(ctx, values, s.Lo)
	case Write:
		source := datum.fill(s.Hi-s.Lo, salt)
		defer clear(source) // it is the caller's again
		err = d.CopyFrom(ctx, source, s.Lo)
	case Take:
		if values, err = d.Take(ctx); err != nil && len(r.steps[salt].failure) == 0 {
			d.Release() // as the prediction has it
		}
	case Release:
		d.Release()
	case Promise:
		r.promises[s.Datum] = d.promise()
	case KeepPromise:
		err = r.promises[s.Datum].set(datum.fill(datum.len(), salt))
	case FailPromise:
		r.promises[s.Datum].fail(errPromise)
	default:
		err = fmt.Errorf("no such action: %q", s.Action)
	}
	return values, err
}
