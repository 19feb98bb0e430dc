package context

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/internal/goroutine"
)

// A Recorder takes down the gears of a stretch instead of spawning them.
//
// The stretch may still reach the runtime some other way: it waits, say, or spawns
// in a scope that it captured. Then what has been taken down is spawned first, and
// the rest passes straight through, so that spawn order holds whatever it does.
type Recorder struct {
	tape    *Tape
	scratch Context
	through bool // the stretch has reached the runtime
	known   *Plan
}

// recorders are those at work, by goroutine. A stretch may reach any runtime.
var recorders struct {
	_     cacheLine
	count atomic.Int32
	_     cacheLine
	of    sync.Map
}

// maxTape records and accesses take a few gigabytes. The rest of a longer stretch
// passes through.
const maxTape = 1 << 25

// tapeTags tell the Tasks of one stretch from those of any gear or other stretch.
var tapeTags atomic.Uint64

// Record calls stretch, and spawns its gears in s. It returns them for spawning
// again, or nil if it would take calling the stretch again; and their plan, which is
// known if that fits.
func (s *Scope) Record(known *Plan, stretch func(*Recorder)) (*Tape, *Plan) {
	interruptRecorder()
	t := &Tape{scope: s, tag: 1<<61 | tapeTags.Add(1)}
	if known != nil {
		t.records, t.accesses = make([]record, 0, len(known.steps)), make([]Access, 0, len(known.uses))
	}
	r := &Recorder{tape: t, known: known}
	r.scratch.scope, r.scratch.accesses = s, r.scratch.firstAccesses[:0]
	func() {
		recorders.count.Add(1)
		recorders.of.Store(goroutine.Current(), r)
		defer r.spawn() // also what came before a panic
		stretch(r)
	}()
	if t.once {
		return nil, t.plan
	}
	return t, t.plan
}

// spawn ends the taking down.
func (r *Recorder) spawn() {
	if r.through {
		return
	}
	r.through = true
	t := r.tape
	recorders.of.Delete(goroutine.Current())
	recorders.count.Add(-1)
	if t.plan = r.known; t.plan == nil || !t.plan.fits(t) {
		t.plan = newPlan(t)
	}
	t.firstIDs = t.spawn()
}

// recording returns the Recorder whose stretch the caller is in, or nil.
func recording() *Recorder {
	if recorders.count.Load() == 0 {
		return nil
	}
	found, _ := recorders.of.Load(goroutine.Current())
	r, _ := found.(*Recorder)
	return r
}

// interruptRecorder comes before anything that takes a place in spawn order.
func interruptRecorder() {
	if recorders.count.Load() != 0 {
		interruptOwn()
	}
}

func interruptOwn() {
	if r := recording(); r != nil {
		r.interrupt()
	}
}

func (r *Recorder) interrupt() {
	r.tape.once = true
	r.spawn()
}

// Origin is where the stretch's data gears belong.
func (r *Recorder) Origin() Origin { return Origin{Scope: r.tape.scope, Recorder: r} }

// Go takes down a gear.
func (r *Recorder) Go(g Gear) Task {
	if g.orNoCode().reduces() {
		return r.Origin().reduce(g)
	}
	t := r.tape
	if (len(t.records)+len(t.accesses) > maxTape || len(g.orNoCode().commutesOn()) > 0) && !r.through {
		r.interrupt()
	}
	if g.code = g.orNoCode(); r.through {
		if after := g.after(); after != nil {
			g = g.WithRare(func(rare *Rare) { rare.After = t.translate(after, t.firstIDs) })
		}
		return t.scope.Go(g)
	}
	c := &r.scratch
	c.fill(g)
	rec := record{name: c.name, body: c.body, scope: t.scope}
	if !g.code.plain() || len(c.accesses) > plainArgs || c.viewed {
		t.addSpecial(&special{code: *g.code, args: slices.Clone(g.args)})
		t.viewed = t.viewed || c.viewed
		t.ordered = t.ordered || g.after() != nil
	}
	t.add(rec, c.accesses)
	c.clear()
	c.scope = t.scope
	return Task{graph: t.scope.graph, parent: t.tag, id: uint64(len(t.records) - 1)}
}

// Release takes down the release of a data gear that the stretch's gears could use.
// Any other may have gears in a private queue, or in another runtime.
func (r *Recorder) Release(m *Meta) {
	t := r.tape
	if !r.through && !m.scope.encloses(t.scope) {
		r.interrupt()
	}
	if r.through || m.IsView() {
		m.Release()
		return
	}
	t.once = true
	t.addSpecial(&special{release: true})
	t.add(record{scope: m.scope}, []Access{{m, Out}})
}
