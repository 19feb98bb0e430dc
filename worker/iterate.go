package worker

import (
	"time"

	"github.com/gogears/gogears/context"
)

// An iterator is shared by range. The worker that admits the gear invites others
// by queueing the same Context again, and each member claims ranges. It starts with
// few points, unless it has seen the kernel before, and claims more at a time until
// a chunk takes chunkTime: long enough to hide the claim, and short enough to balance
// the load and see cancellation.
const chunkTime = 40 * time.Microsecond

// headStart is how long the first member has a loop to itself, unless that is known
// to be long. A short one is over sooner on one core than its data gets to another.
const headStart = 8 * time.Microsecond

// leastShare is the least work for which one more member is invited at the start.
const leastShare = headStart / 2

const (
	// vectorChunk indices of a kernel fill its vectors several times.
	vectorChunk = 64
	// maxChunk is there because cheap indices may be followed by costly ones.
	maxChunk = 1 << 18
)

func (w *cpu) iterate(c *context.Context) {
	r, loop := w.runner, c.Loop()
	if loop.Members.Load() == 0 {
		if !w.open(c) {
			return
		}
	} else {
		for t := now(); t < loop.Alone && loop.Left() > 0; {
			t = spinUntil(t + pause)
		}
	}
	if loop.Left() == 0 || w.runRanges(c) {
		r.Leave(c)
	}
}

// open makes w the first member, and reports whether the gear is admitted.
func (w *cpu) open(c *context.Context) bool {
	r, loop := w.runner, c.Loop()
	if !r.Admit(c) {
		r.End(c)
		return false
	}
	r.Started()
	r.Begin(c)
	w.fuse(c)
	loop.Members.Store(1)
	homes := max(min(len(w.pool.workers), context.MaxHomes, loop.Points/leastChunk(c)), 1)
	each := w.rates.of(c)
	switch loop.First = pointsIn(headStart, each); {
	case each == 0:
		loop.Divide(homes)
		if loop.Left() > 0 {
			loop.Alone = now() + headStart
		}
	case each*float64(loop.Points) < float64(3*headStart/2):
		loop.Divide(1)
	default:
		members := int(min(each*float64(loop.Points)/float64(leastShare), float64(len(w.pool.workers))))
		loop.Divide(min(homes, members))
		w.invite(c, members-1)
	}
	return true
}

// runRanges reports whether no points are left. If some are, w has queued itself again.
func (w *cpu) runRanges(c *context.Context) bool {
	r, loop, least := w.runner, c.Loop(), leastChunk(c)
	if loop.Alone != 0 {
		// The first index may take long, so members invite others before they start.
		w.invite(c, 2*int(loop.Invited.Load())+1)
	}
	began, points := now(), 0
	t := began
	for size := loop.First; ; {
		lo, hi := loop.Claim(w.number, size, least)
		if lo == hi {
			w.rates.note(c, points, t-began)
			c.Worked(t - began)
			return true
		}
		r.RunRange(c, lo, hi)
		before := t
		t = now()
		w.followProfiler(t)
		points += hi - lo
		size = nextSize(hi-lo, t-before)
		if t-began > 2*headStart {
			w.invite(c, len(w.pool.workers))
		}
		if t-began > 2*fairness && w.othersWait() {
			// This member stays in the loop, but lets the others go first.
			w.pace.lookedAround, w.pace.stride = 0, 0
			c.Worked(t - began)
			r.Ready = append(r.Ready, c)
			return false
		}
	}
}

func leastChunk(c *context.Context) int {
	if len(c.Footprints()) > 0 {
		return min(vectorChunk, max(c.Loop().Points/context.MaxHomes, 1))
	}
	return 1
}

func (w *cpu) othersWait() bool { return w.pool.posted() || w.pool.graph.Backlog() > 0 }

// invite brings the invitations that have been sent up to n, as far as there
// are workers and points for them.
func (w *cpu) invite(c *context.Context, n int) {
	loop := c.Loop()
	sent := loop.Invited.Load()
	more := min(n, len(w.pool.workers)-1) - int(sent)
	if more > 0 {
		more = min(more, loop.Left()-1)
	}
	if more <= 0 || !loop.Invited.CompareAndSwap(sent, sent+int32(more)) {
		return
	}
	loop.Members.Add(int32(more))
	r := w.runner
	for range more {
		r.Ready = append(r.Ready, c)
	}
	w.setLeased(false)
	w.share(r.Ready)
	r.Ready = r.Ready[:0]
}

// nextSize is how many points to claim after n took so long.
func nextSize(n int, took time.Duration) int {
	const growth = 16
	if took < chunkTime/growth {
		return min(n*growth, maxChunk)
	}
	return pointsIn(chunkTime, float64(took)/float64(n))
}

// pointsIn is how many points take so long, if each takes so many nanoseconds. If
// that is 0, for not known, it is one.
func pointsIn(d time.Duration, each float64) int {
	if each == 0 {
		return 1
	}
	return int(min(max(float64(d)/each, 1), maxChunk))
}
