package worker

import (
	"math/bits"
	"time"

	"github.com/gogears/gogears/context"
)

// An iterator is shared by range. The worker that admits the gear invites
// others by queueing the same Context again, and each member claims ranges off
// one counter. Nothing is known about the cost of an index, so a member starts
// with one and claims more at a time until a chunk takes chunkTime: long enough
// to hide the claim, and short enough to balance the load and see cancellation.
const chunkTime = 40 * time.Microsecond

// headStart is how long the first member has a loop to itself.
const headStart = 8 * time.Microsecond

func (w *cpu) iterate(c *context.Context) {
	r, loop := w.runner, c.Loop()
	if loop.Members.Load() == 0 {
		if !r.Admit(c) {
			r.End(c)
			return
		}
		r.Started()
		w.fuse(c)
		loop.Began = now()
		loop.Members.Store(1)
	} else {
		// A short loop is over sooner on one core than its data gets to another.
		for t := now(); t < loop.Began+headStart && int(loop.Claimed.Load()) < loop.Points; {
			t = spinUntil(t + pause)
		}
	}
	// The first index may take long, so members invite others before they start.
	w.invite(c, 2*int(loop.Invited.Load())+1)
	began := now()
	for size, t := 1, began; ; {
		lo, hi := claim(loop, size, len(w.pool.workers))
		if lo == hi {
			break
		}
		r.RunRange(c, lo, hi)
		before := t
		t = now()
		size = nextSize(hi-lo, t-before)
		if t-loop.Began > 2*headStart {
			w.invite(c, len(w.pool.workers))
		}
		if t-began > 2*fairness && w.othersWait() {
			// This member stays in the loop, but lets the others go first.
			w.pace.lookedAround, w.pace.stride = 0, 0
			r.Ready = append(r.Ready, c)
			return
		}
	}
	r.Leave(c)
}

func (w *cpu) othersWait() bool { return w.pool.inbox.filled() || w.pool.graph.Backlog() > 0 }

// invite brings the invitations that have been sent up to n, as far as there
// are workers and points for them.
func (w *cpu) invite(c *context.Context, n int) {
	loop := c.Loop()
	sent := loop.Invited.Load()
	more := min(min(n, len(w.pool.workers)-1)-int(sent), loop.Points-int(loop.Claimed.Load())-1)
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

// claim takes about size points, or fewer toward the end so that the members
// finish together. Larger ranges end on round numbers, which suits vector code
// and keeps two workers off one cache line.
func claim(loop *context.Loop, size, workers int) (lo, hi int) {
	for {
		lo = int(loop.Claimed.Load())
		left := loop.Points - lo
		if left == 0 {
			return lo, lo
		}
		n := max(1, min(size, max(left/(2*workers), size/8)))
		round := min(1<<(bits.Len(uint(n))-1), 64)
		hi = min((lo+n)&^(round-1), loop.Points)
		if loop.Claimed.CompareAndSwap(int64(lo), int64(hi)) {
			return lo, hi
		}
	}
}

// nextSize is how many points to claim after n took so long. It is capped
// because cheap indices may be followed by costly ones.
func nextSize(n int, took time.Duration) int {
	const growth, most = 16, 1 << 18
	if took < chunkTime/growth {
		return min(n*growth, most)
	}
	return min(max(1, int(time.Duration(n)*chunkTime/took)), most)
}
