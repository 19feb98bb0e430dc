package cudaworker

import (
	"slices"
	"time"

	"github.com/gogears/gogears/context"
)

// room is the loop's account of the GPU's memory. A job is given room for all its
// data at once, or none, and waiting jobs are given it in spawn order. So no two
// jobs each hold a part of what the other needs, and the earliest always gets its
// turn: whatever is in its way is idle and can leave (evict.go), or will be soon.
type room struct {
	// limit is what data gears may hold before some are moved out. The ceiling is
	// the same, but lower for a while after the driver has refused memory.
	limit, ceiling int
	measured       time.Time

	pinned []*context.Instance // by the claims of jobs that are being readied
	clock  uint64              // stamps their use
	tally  uint64              // tells one sum over instances from another

	short     bool // the earliest waiting job lacks room
	overtaken int  // jobs launched since that began
	exclusive bool // a job has been started without room, as its last chance
}

// A claim is the instances that a job needs, each once.
type claim struct {
	instances []*context.Instance
	bytes     int
	ring      *ring // if the job's other data only passes through
}

const (
	// The driver needs memory too, for code, graphs and the stacks of threads.
	reserveShare = 32
	mostReserved = 1 << 30
	// measureEvery is how soon a short device sees what other processes have freed.
	measureEvery = 100 * time.Millisecond
	// lookahead is how many waiting jobs data is moved out for.
	lookahead = 3
	// mostRefusals is how often the driver may refuse a job that the account had
	// room for, before the job gets the device to itself.
	mostRefusals = 2
)

// measure sets the limit by what is free on the GPU. The context is current.
func (l *loop) measure() error {
	r := &l.room
	r.measured, r.ceiling = time.Now(), r.limit
	bytes, err := l.driver.PoolCapacity(l.memory.pool)
	if err != nil {
		return err
	}
	capacity := int(min(bytes, context.MaxBytes))
	l.memory.most.Store(int64(min(capacity, l.memory.cap)))
	r.limit = min(capacity-min(capacity/reserveShare, mostReserved), l.memory.cap)
	r.ceiling = r.limit
	return nil
}

// remeasure keeps the last figures if they are recent, or there are no others.
func (l *loop) remeasure() {
	if l.Err() == nil && time.Since(l.room.measured) > measureEvery {
		_ = l.classify(l.measure())
	}
}

// refused takes it that the GPU is full as it is.
func (l *loop) refused() {
	_ = l.classify(l.measure())
	l.room.ceiling = min(l.room.ceiling, int(l.memory.used.Load()))
}

// first reports whether the current sum has yet to count the instance.
func (r *room) first(in *context.Instance) bool {
	if in == nil || in.Usage.Tally == r.tally {
		return false
	}
	in.Usage.Tally = r.tally
	return true
}

// claimFor adds c's instances to a claim, but for those of data that passes through.
func (l *loop) claimFor(cl *claim, c *context.Context) {
	r := &l.room
	r.tally++
	for _, in := range cl.instances {
		r.first(in)
	}
	for _, a := range c.Accesses() {
		if cl.ring != nil && cl.ring.carries(a.Meta) {
			continue
		}
		if in := a.Instance(l.place); r.first(in) {
			cl.instances, cl.bytes = append(cl.instances, in), cl.bytes+in.Bytes()
		}
	}
}

// lacks is the memory that an instance would add to what is committed.
func lacks(in *context.Instance) int {
	if in.Usage.Leaving && !in.Usage.Staying || in.Usage.Pins == 0 && !in.Allocated() {
		return in.Bytes()
	}
	return 0
}

// lacking adds what a claim lacks to the current sum.
func (r *room) lacking(cl *claim) (bytes int) {
	for _, in := range cl.instances {
		if r.first(in) {
			bytes += lacks(in)
		}
	}
	return bytes
}

func leaving(in *context.Instance) bool { return in != nil && in.Usage.Leaving }

// committed is the memory that is held or promised. In this order, an instance that
// is allocated meanwhile may count twice, but is never missed.
func (l *loop) committed() (bytes int) {
	for _, in := range l.room.pinned {
		if !in.Allocated() {
			bytes += in.Bytes()
		}
	}
	return bytes + int(l.memory.used.Load())
}

// mayPass reports whether a job may go ahead of those that wait, as far as the data
// that it has on the GPU is concerned. That is what saves most transfers, but must
// not keep the data busy for ever.
func (l *loop) mayPass(c *context.Context) bool {
	r := &l.room
	if r.short {
		if r.overtaken++; r.overtaken > maxFlights {
			return false
		}
	}
	return l.eviction.running == 0 || !slices.ContainsFunc(c.Accesses(), func(a context.Access) bool { return leaving(a.Instance(l.place)) })
}

// fitsNow reports whether the rest of c's data can be given
// memory that no earlier job waits for.
func (l *loop) fitsNow(c *context.Context) bool {
	r, bytes := &l.room, 0
	r.tally++
	for _, a := range c.Accesses() {
		if in := a.Instance(l.place); r.first(in) {
			bytes += lacks(in)
		}
	}
	behind := r.exclusive || r.short && c.Rank() >= l.preparing.waiting[0].rank
	return bytes == 0 || !behind && l.committed()+bytes <= r.ceiling
}

// findRoom reports whether the earliest waiting job may be prepared. It has data
// moved out for that one and the next few, so that their uploads follow without a
// pause and overlap the write-backs.
func (l *loop) findRoom() (found, alone bool) {
	r, waiting := &l.room, l.preparing.waiting
	j := &waiting[0]
	if l.Err() != nil || j.gear.Cancelled() {
		return true, false // it will take none
	}
	// The heap's first few are not quite the earliest, which costs nothing but time.
	next := waiting[:min(lookahead, len(waiting))]
	r.tally++
	lack, later := r.lacking(j.claim)+j.claim.ring.bytes(), 0
	for i := 1; i < len(next); i++ {
		later += r.lacking(next[i].claim)
	}
	going := int(l.eviction.bytes.Load())
	committed := l.committed()
	if committed+lack+later > r.ceiling {
		l.remeasure()
	}
	// A job that is larger than the limit may still fit, with nothing beside it.
	over := committed + lack - max(r.ceiling, j.claim.bytes+j.claim.ring.bytes())
	if j.refusals >= mostRefusals {
		over = max(committed+lack, 1)
	} else if lack == 0 {
		over = 0
	}
	going += l.makeRoom(over-going, j.claim)
	l.makeRoom(min(committed+lack+later-r.ceiling-going, later), nil)

	if r.exclusive || slices.ContainsFunc(j.claim.instances, leaving) {
		return false, false
	}
	still := l.eviction.running == 0 && l.preparing.running == 0 && l.flights.airborne == 0 && len(l.ready) == 0
	return over <= 0 || still, over > 0 && still
}

// enqueue tells a claim's instances that a job of the rank waits to use them.
func (r *room) enqueue(cl *claim, rank uint64) {
	r.clock++
	for _, in := range cl.instances {
		u := &in.Usage
		at, _ := slices.BinarySearch(u.Queued, rank+1)
		u.Queued, u.Stamp = slices.Insert(u.Queued, at, rank), r.clock
	}
}

// dequeue is for the earliest waiting job.
func (r *room) dequeue(cl *claim) {
	for _, in := range cl.instances {
		if u := &in.Usage; len(u.Queued) > 1 {
			u.Queued = u.Queued[1:]
		} else {
			u.Queued = nil
		}
	}
}

// pin keeps instances from leaving, and promises memory to those that have none.
func (r *room) pin(instances []*context.Instance) {
	r.clock++
	for _, in := range instances {
		if in.Usage.Pins++; in.Usage.Pins == 1 {
			r.pinned = append(r.pinned, in)
		}
		in.Usage.Stamp = r.clock
	}
}

func (r *room) unpin(cl *claim) {
	for _, in := range cl.instances {
		in.Usage.Pins--
	}
	r.pinned = slices.DeleteFunc(r.pinned, func(in *context.Instance) bool { return in.Usage.Pins == 0 })
}

// occupy keeps the access's instance from leaving until the last flight of s has landed.
func (l *loop) occupy(a context.Access, s *stream) {
	in := a.Instance(l.place)
	if in == nil {
		return
	}
	l.room.clock++
	in.Usage.Flights[s.number], in.Usage.Stamp = s.launched, l.room.clock
	if a.Mode.Writes() {
		l.cleaning.wrote(in)
	}
}
