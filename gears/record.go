package gears

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// A Recording is a stretch of gears to be run many times. P is whatever may change
// from one run to the next: parameters, data gears, or a struct of them. Any
// goroutine may replay it, on any runtime.
type Recording[P comparable] struct {
	stretch func(Owner, P)

	mu    sync.Mutex
	plan  *meta.Plan
	takes []take[P] // the latest first
	novel int       // replays since a tape last served again
}

// A take is the stretch's gears for one P.
type take[P comparable] struct {
	with  P
	scope *meta.Scope
	tape  *meta.Tape // nil if they were not kept
	once  bool       // they cannot be
}

// keptTakes is enough for a ring of buffers.
const keptTakes = 8

// Record makes a recording of the gears that stretch spawns. What it spawns must
// depend on its P alone, since it is not called again for a P that it has just had.
func Record[P comparable](stretch func(o Owner, with P)) *Recording[P] {
	return &Recording[P]{stretch: stretch}
}

// Replay has the effect of calling the stretch with o and with, at less cost.
// Dependencies among its gears are inferred once, and on a GPU they are launched as
// CUDA graphs. For one of the last eight Ps in the same scope, its gears are not even
// built again, unless it creates or releases data gears, or waits.
func (r *Recording[P]) Replay(o Owner, with P) {
	var s *meta.Scope
	switch o := o.(type) {
	case *Scope:
		s = o.inner()
	case *Runtime:
		s = o.inner()
	default: // it is part of a gear's children, or of a longer stretch
		r.stretch(o, with)
		return
	}
	switch tape, plan, worthwhile := r.find(s, &with); {
	case tape != nil:
		tape.Spawn()
	case worthwhile:
		r.record(s, plan, with)
	default:
		r.stretch(o, with)
	}
}

// find returns the tape for a replay, or else whether making one is worthwhile.
// Plain gears gain only when their tape serves again, so a recording that keeps
// getting new Ps just spawns them, until one comes back.
func (r *Recording[P]) find(s *meta.Scope, with *P) (tape *meta.Tape, plan *meta.Plan, worthwhile bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.takes {
		if found := &r.takes[i]; found.scope == s && identical(&found.with, with) {
			latest := *found
			copy(r.takes[1:], r.takes[:i])
			if r.takes[0] = latest; latest.tape != nil {
				r.novel = 0
			}
			return latest.tape, r.plan, !latest.once || !r.plan.Plain()
		}
	}
	r.takes = slices.DeleteFunc(r.takes, func(t take[P]) bool { return t.scope.Closed() })
	r.takes = slices.Insert(r.takes[:min(len(r.takes), keptTakes-1)], 0, take[P]{with: *with, scope: s})
	r.novel++
	return nil, r.plan, r.novel <= keptTakes || !r.plan.Plain()
}

func (r *Recording[P]) record(s *meta.Scope, known *meta.Plan, with P) {
	tape, plan := s.Record(known, func(o *meta.Recorder) { r.stretch((*recorder)(o), with) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plan = plan
	for i := range r.takes {
		if t := &r.takes[i]; t.scope == s && identical(&t.with, &with) {
			t.tape, t.once = tape, tape == nil
		}
	}
}

// identical is stricter than ==, for which 0 and -0 are the same.
func identical[P comparable](a, b *P) bool {
	size := unsafe.Sizeof(*a)
	return bytes.Equal(unsafe.Slice((*byte)(unsafe.Pointer(a)), size), unsafe.Slice((*byte)(unsafe.Pointer(b)), size))
}

// recorder is the Owner that a stretch is given.
type recorder meta.Recorder

func (r *recorder) inner() *meta.Recorder { return (*meta.Recorder)(r) }
func (r *recorder) origin() meta.Origin   { return r.inner().Origin() }
func (r *recorder) Release(d Data)        { r.inner().Release(d.record()) }
