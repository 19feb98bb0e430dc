package context

import (
	"sync"

	"github.com/gogears/gogears/internal/release"
)

// The intake is a queue of outside spawns that have not been linked. A plain
// gear costs its spawner only an append here. A worker links a batch at a time
// and then runs it, so Contexts and Metas stay in that worker's cache instead
// of crossing between cores for every gear. Everything else empties the intake
// and is linked at once, which keeps one order.

const (
	// BatchSize is the most records that a worker links at once: one segment.
	BatchSize = 256
	// plainArgs is the most arguments that a record can have.
	plainArgs = 8
	// window is how many unfinished, unparked gears a scope may have before
	// its spawners are held.
	window = 1 << 14
)

// A record with no body stands for a leg of a [Tape], and takes an id for each of
// the leg's own records.
type record struct {
	name     string
	body     Body
	scope    *Scope
	from, to int32 // its accesses in the segment
}

type segment struct {
	records  [BatchSize]record
	accesses [4*BatchSize + plainArgs]Access
	legs     *[BatchSize]leg // by record
	next     *segment
}

// cursor is a position in a segment. Both ends move to the next segment by
// the same rule, so neither has to tell the other.
type cursor struct{ record, access int }

func (at cursor) atEnd() bool { return at.record == BatchSize || at.access > 4*BatchSize }

// intake is the spawners' end.
type intake struct {
	_      cacheLine
	mu     latch // also guards each Scope's limit
	tail   *segment
	at     cursor
	closed bool
	// spawned is the id of the last spawn. Storing it publishes the record.
	spawned release.Uint64
	_       cacheLine
	// taken follows outlet.linked, for those who do not hold Graph.linking.
	taken release.Uint64
	_     cacheLine
}

// outlet is the linker's end.
type outlet struct {
	head   *segment
	at     cursor
	inLeg  int    // how far it has got in the leg at the cursor
	kept   cursor // the linked records from here on are not cleared yet
	linked uint64 // the id of the last spawn linked
}

var segments = sync.Pool{New: func() any { return new(segment) }}

// newSegment returns an empty segment, with as much as the last one used already
// in this core's cache. Those lines were last written by a worker, and one sweep
// fetches them in parallel, where each spawn would wait for its own.
func newSegment(used cursor) *segment {
	seg, _ := segments.Get().(*segment)
	for i := range seg.records[:used.record] {
		seg.records[i].to = 0
	}
	for i := 0; i < used.access; i += 4 {
		seg.accesses[i].Mode = 0
	}
	return seg
}

// Go spawns a gear from outside.
func (s *Scope) Go(gear Gear) Task {
	g, code, args := s.graph, gear.orNoCode(), gear.args
	interruptRecorder()
	if g.entered() {
		return s.goDirected(Gear{code, args})
	}
	if code.reduces() {
		return Origin{Scope: s}.reduce(Gear{code, args})
	}
	if s.private.open.Load() {
		if t, ok := s.goPrivately(Gear{code, args}); ok {
			return t
		}
	}
	in := &g.intake
	in.mu.Lock()
	if s.spawned.Load() >= s.limit {
		s.holdSpawner()
	}
	if in.closed {
		in.mu.Unlock()
		return Task{}
	}
	s.spawned.Publish(s.spawned.Load() + 1)
	if !code.plain() || len(args) > plainArgs {
		in.mu.Unlock()
		return s.goNow(Gear{code, args})
	}
	seg, at := in.tail, in.at
	for i := range args {
		if m := args[i].Meta; m != nil {
			if args[i].Scalar != 0 { // a view, which only the linker can order
				clear(seg.accesses[in.at.access:at.access])
				in.mu.Unlock()
				return s.goNow(Gear{code, args})
			}
			seg.accesses[at.access] = Access{m, args[i].Mode}
			at.access++
		}
	}
	// Field by field: copying a literal would stall on forwarding its stores.
	rec := &seg.records[at.record]
	rec.name, rec.body, rec.scope = code.Name, code.Body, s
	rec.from, rec.to = int32(in.at.access), int32(at.access)
	at.record++
	if at.atEnd() {
		seg.next = newSegment(at)
		in.tail, at = seg.next, cursor{}
	}
	in.at = at
	id := in.spawned.Load() + 1
	in.spawned.Publish(id)
	in.mu.Unlock()
	g.cpus.Notify()
	return Task{graph: g, id: id}
}

// goNow links a gear at once.
func (s *Scope) goNow(gear Gear) Task {
	if len(gear.code.commutesOn()) > 0 && !s.flooded.Load() {
		return s.goCommuting(gear)
	}
	g := s.graph
	g.openAhead(gear.code)
	w := g.newWaiter()
	c := g.beginDirect(&w.runner, s, gearRole)
	t := Task{graph: g, id: c.id}
	c.fill(gear)
	g.link(c, gear.after())
	g.endLinking(&w.runner)
	w.done()
	return t
}

// beginDirect returns a Context that comes after everything in the intake. The
// caller is left holding g.linking.
func (g *Graph) beginDirect(r *Runner, s *Scope, as role) *Context {
	g.reserve(r, s, 1)
	return g.obtain(r, s, as)
}

// reserve is the same for n Contexts, which the caller obtains.
func (g *Graph) reserve(r *Runner, s *Scope, n uint64) {
	s.publish()
	g.linking.Lock()
	g.intake.mu.Lock()
	last := g.intake.spawned.Add(n) - n
	g.intake.mu.Unlock()
	g.linkRecords(r, last)
}

// lockLinked takes g.linking and links the whole intake.
func (g *Graph) lockLinked(r *Runner) {
	g.linking.Lock()
	g.linkRecords(r, g.intake.spawned.Load())
	g.linker.finish(r)
}

// endLinking starts the batch and gives up g.linking. What became ready is
// with r.
func (g *Graph) endLinking(r *Runner) {
	g.intake.taken.Publish(g.outlet.linked)
	g.linker.finish(r)
	if g.recent.old != nil {
		g.recent.sweep(g.obtained - g.retired.Load())
	}
	g.linking.Unlock()
	r.drain()
}

// linkRecords opens a batch with the records up to the id last.
func (g *Graph) linkRecords(r *Runner, last uint64) {
	g.revoke()
	out := &g.outlet
	g.linker.firstID = out.linked + 1
	g.breakWave(r)
	for out.linked < last {
		if l := out.leg(); l != nil {
			g.linkStep(r, l, l.from+out.inLeg)
		} else {
			rec := &out.head.records[out.at.record]
			c := g.obtain(r, rec.scope, gearRole)
			c.fillFrom(rec, out.head.accesses[:])
			g.link(c, nil)
		}
		out.advance(1, g.express.lent)
	}
	out.forget(g.express.lent)
}

func (c *Context) fillFrom(rec *record, accesses []Access) {
	c.name, c.body = rec.name, rec.body
	for _, a := range accesses[rec.from:rec.to] {
		c.hold(a.Meta, a.Mode)
	}
}

// leg returns the leg that the next record stands for, or nil.
func (out *outlet) leg() *leg {
	if out.head.records[out.at.record].body != nil {
		return nil
	}
	return &out.head.legs[out.at.record]
}

// pending returns up to n of the next records, as far as they lie together and
// are plain gears; and their accesses. So many have been spawned.
func (out *outlet) pending(n int) ([]record, []Access) {
	if l := out.leg(); l != nil {
		if !l.plain {
			return nil, nil
		}
		records := l.tape.records[l.from+out.inLeg : l.to]
		return records[:min(n, len(records))], l.tape.accesses
	}
	// After the last record of a segment that ends early, none has a body.
	records := out.head.records[out.at.record:min(out.at.record+n, BatchSize)]
	for i := range records {
		if records[i].body == nil {
			return records[:i], out.head.accesses[:]
		}
	}
	return records, out.head.accesses[:]
}

// advance moves past n records, of the head segment or of the leg there.
func (out *outlet) advance(n int, lent *segment) {
	seg := out.head
	if l := out.leg(); l != nil {
		if out.inLeg += n; out.inLeg < l.to-l.from {
			return
		}
		*l, out.inLeg, n = leg{}, 0, 1
	}
	out.at.record += n
	out.at.access = int(seg.records[out.at.record-1].to)
	if !out.at.atEnd() {
		return
	}
	out.forget(lent)
	out.head, out.at, out.kept = seg.next, cursor{}, cursor{}
	if seg != lent {
		seg.next = nil
		segments.Put(seg)
	}
}

// forget clears the records that have been linked, so that the intake keeps
// no data gear alive.
func (out *outlet) forget(lent *segment) {
	if out.head != lent {
		clear(out.head.records[out.kept.record:out.at.record])
		clear(out.head.accesses[out.kept.access:out.at.access])
		out.kept = out.at
	}
}

// Backlog is how many spawns wait to be linked.
func (g *Graph) Backlog() int {
	taken := g.intake.taken.Load()
	return int(g.intake.spawned.Load() - taken)
}

// Spawning reports whether a spawn waits to be linked, or soon may. A spawner's
// only fence is the taking of the lock. So if this misses a spawn, that spawn's
// [CPUs.Notify] sees all that the caller did before.
func (g *Graph) Spawning() bool { return g.intake.mu.held.Load() || g.Backlog() > 0 }

// Link links a batch from the intake, unless somebody else is linking.
func (r *Runner) Link() bool {
	g := r.graph
	if !g.linking.TryLock() {
		return false
	}
	g.revoke()
	g.linkRecords(r, min(g.intake.spawned.Load(), g.outlet.linked+BatchSize))
	g.endLinking(r)
	r.Settle() // linking may have ended gears, and left nothing to run
	return true
}
