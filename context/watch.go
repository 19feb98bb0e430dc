package context

import (
	"sync/atomic"
	"time"
)

// This file tells meta gears of gears. It changes nothing about how they are run.
//
// After is called before the gear releases anything. So a wait returns only when all that
// it waited for has been reported, and reports come in an order that respects the edges.
//
// A body without an iterator begins and ends on one worker, whose Runner keeps its Event.
// Iterators and the gears of a device keep a [progress] in their detail instead.

// watch is a Runner's equipment for that.
type watch struct {
	on    bool // there are meta gears, or a profile is being taken
	open  bool // the event has had its Before and not its After
	lane  int
	event Event
	label labeller
}

// progress is what is known so far of a detailed gear's Event.
type progress struct {
	begun, reported bool
	own             bool
	failure         *Failure
	after           []uint64

	lane, together int // together is 0 until it has been given its times
	start, end     time.Duration
	busy           atomic.Int64
}

// describe starts r's event afresh.
func (r *Runner) describe(kind EventKind, c *Context) *Event {
	e := &r.watch.event
	*e = Event{}
	e.Kind, e.Name, e.ID, e.Data, e.Lane, e.Together = kind, c.name, c.id, usesOf(c.accesses), r.watch.lane, 1
	if c.parent != nil {
		e.Parent, e.Continues = c.parent.id, c.role == continuationRole
	}
	if c.detailed {
		e.After = c.detail.progress.after
		if c.detail.iterated {
			e.Indices = c.detail.loop.Points
		}
	}
	if r.Device != nil {
		e.Device, e.Lane = int(r.graph.placeOf(c)), NoLane
	}
	return e
}

// open calls Before for work that r is about to do itself.
func (r *Runner) open(e *Event) {
	g := r.graph
	tell(g.audience.before, e)
	if r.watch.open = true; g.audience.timed {
		e.Start = g.audience.clock.Roughly()
	}
}

// shut calls After for the same, and returns how long it took.
func (r *Runner) shut(f *Failure, own bool) time.Duration {
	e := &r.watch.event
	r.watch.open, e.End = false, r.graph.audience.time()
	e.Busy, e.Reported = e.End-e.Start, e.End
	r.report(e, f, own)
	return e.Busy
}

func (r *Runner) report(e *Event, f *Failure, own bool) {
	if f != nil {
		e.Err, e.Skipped = f.err, !own
	}
	tell(r.graph.audience.after, e)
	e.Data = nil // it must keep no data gear alive
}

// watchBody is the call of a body. A gear that fails or leaves anything behind is
// reported by [Runner.conclude], which may yet find fault with its children.
func (r *Runner) watchBody(c *Context) error {
	w := &r.watch
	if r.graph.Observed() && c.Loop() == nil {
		r.open(r.describe(GearEvent, c))
	}
	w.label.set(c.name)
	err := c.body(r.call)
	w.label.clear()
	if w.open && w.event.Kind == GearEvent && err == nil && r.aborted == nil && r.left.empty() {
		r.reportBody(c, nil, false)
	}
	return err
}

func (r *Runner) reportBody(c *Context, f *Failure, own bool) {
	if c.detailed {
		c.detail.progress.reported = true
	}
	r.shut(f, own)
}

// Begin tells meta gears that an iterator, or a gear on r's device, is about to start.
func (r *Runner) Begin(c *Context) {
	if r.watch.on {
		r.begin(c)
	}
}

func (r *Runner) begin(c *Context) {
	g, p := r.graph, &c.detail.progress
	if p.begun || !g.Observed() {
		return
	}
	p.begun = true
	e := r.describe(GearEvent, c)
	tell(g.audience.before, e)
	if e.Data = nil; p.together == 0 {
		p.lane, p.start = e.Lane, g.audience.time()
	}
}

// RunsOn gives the stream of a gear that has begun.
func (c *Context) RunsOn(lane int) { c.detail.progress.lane = lane }

// Ran adds a stretch of time that so many gears shared. The caller has c to itself.
func (c *Context) Ran(start, end time.Duration, together int) {
	p := &c.detail.progress
	if p.together == 0 {
		p.start = start
	}
	p.end, p.together = max(p.end, end), max(p.together, together)
	p.busy.Add(int64(end-start) / int64(together))
}

// finished reports a gear whose own work is over, or will never begin, unless that has
// been done. A hint is never at fault.
func (r *Runner) finished(c *Context, f *Failure, own bool) {
	own = own && !c.isHint()
	switch {
	case !r.graph.Observed() || c.detailed && c.detail.progress.reported:
	case r.watch.open && r.watch.event.ID == c.id:
		r.reportBody(c, f, own)
	case r.watch.open:
		// Breaking a wave drops other gears between a body and its conclusion.
		interrupted := r.watch.event
		r.watch.open = false
		r.finished(c, f, own)
		r.watch.event, r.watch.open = interrupted, true
	case c.detailed:
		r.reportProgress(c, f, own)
	default:
		r.open(r.describe(GearEvent, c))
		r.shut(f, own)
	}
}

func (r *Runner) reportProgress(c *Context, f *Failure, own bool) {
	r.begin(c)
	g := r.graph
	p, e := &c.detail.progress, r.describe(GearEvent, c)
	p.reported, e.Reported = true, g.audience.time()
	switch {
	case p.together > 0:
	case r.Device != nil:
		p.start, p.end = e.Reported, e.Reported // it launched nothing, or the device was lost
	default:
		p.end = e.Reported
		p.share(c.detail.loop.fusion)
	}
	e.Lane, e.Start, e.End, e.Busy, e.Together = p.lane, p.start, p.end, time.Duration(p.busy.Load()), max(p.together, 1)
	r.report(e, f, own)
}

// share divides an iterator's time among the gears that were fused with it.
func (p *progress) share(first fusion) {
	if first.followers == 0 {
		return
	}
	p.together = 1 + int(first.followers)
	p.busy.Store(p.busy.Load() / int64(p.together))
	for c := first.next; c != nil; c = c.detail.loop.fusion.next {
		q := &c.detail.progress
		q.lane, q.together, q.start, q.end = p.lane, p.together, p.start, p.end
		q.busy.Store(p.busy.Load())
	}
}

// beginChunk comes before a range of so many of c's points.
func (r *Runner) beginChunk(c *Context, points int) {
	if r.graph.Observed() {
		e := r.describe(ChunkEvent, c)
		e.Indices, e.Together = points, c.detail.loop.Fused()
		r.open(e)
	}
}

func (r *Runner) endChunk(c *Context) {
	if r.watch.open {
		c.detail.progress.busy.Add(int64(r.shut(nil, false)))
	}
}

// noteAfter keeps an explicit order, which accesses do not show.
func (c *Context) noteAfter(t Task) {
	if c.detailed && t.graph.Observed() {
		c.detail.progress.after = append(c.detail.progress.after, t.id)
	}
}
