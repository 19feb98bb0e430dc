package context

import (
	"math/bits"

	"github.com/gogears/gogears/internal/release"
)

// A home is what is left of one worker's part of a [Loop]. A worker has the same
// part of every loop of one size, and so finds its data where it left it. It works
// from the front, and those who have finished their own take from the back.
type home struct {
	mu     latch
	lo, hi release.Int64
	_      cacheLine
}

// MaxHomes is the most parts of a loop.
const MaxHomes = 64

// Divide cuts the points of an admitted gear into n homes. A gear that has run ahead
// of its turn gets none.
func (loop *Loop) Divide(n int) {
	if loop.ahead {
		return
	}
	if cap(loop.homes) < n {
		loop.homes = make([]home, n)
	}
	loop.homes = loop.homes[:n]
	loop.limit.Publish(int64(loop.Points))
	each, lo := loop.Points/n, 0
	for i := range loop.homes {
		hi := roundDown(each*(i+1)+loop.Points%n*(i+1)/n, each)
		if i == n-1 {
			hi = loop.Points
		}
		loop.homes[i].lo.Publish(int64(lo))
		loop.homes[i].hi.Publish(int64(hi))
		lo = hi
	}
}

// roundDown makes the end of a range of about n points a round number, which suits
// vector code and keeps two workers off one cache line.
func roundDown(end, n int) int { return end &^ (min(1<<bits.Len(uint(n>>1)), 64) - 1) }

// Claim takes about size points for a worker. Toward the end of a home it takes
// fewer, but not under least, so that the members finish together. It returns an
// empty range when none is left.
func (loop *Loop) Claim(worker, size, least int) (lo, hi int) {
	// After a failure the lowest points go first, as the next to fail ends the search.
	failed := loop.limit.Load() < int64(loop.Points)
	if failed {
		worker = 0
	}
	for i := range loop.homes {
		h := &loop.homes[(worker+i)%len(loop.homes)]
		if loop.left(h) <= 0 {
			continue
		}
		h.mu.Lock()
		lo = int(h.lo.Load())
		left := loop.left(h)
		hi = lo + max(left, 0)
		n := max(least, min(size, max(left/2, size/8)))
		switch {
		case left <= n || len(loop.homes) == 1 && left <= size && loop.Invited.Load() == 0:
			h.lo.Publish(int64(hi))
		case i == 0 || failed:
			hi = roundDown(lo+n, n)
			h.lo.Publish(int64(hi))
		default:
			lo = max(lo, roundDown(hi-n, n))
			h.hi.Publish(int64(lo))
		}
		h.mu.Unlock()
		if lo < hi {
			return lo, hi
		}
	}
	return 0, 0
}

func (loop *Loop) left(h *home) int { return int(min(h.hi.Load(), loop.limit.Load()) - h.lo.Load()) }

// Left is how many points have no worker yet.
func (loop *Loop) Left() (points int) {
	for i := range loop.homes {
		points += max(loop.left(&loop.homes[i]), 0)
	}
	return points
}

// stopAt keeps the points from an index on from being claimed. Those before it still
// are, since one of them may fail too.
func (loop *Loop) stopAt(i Index) {
	loop.mu.Lock()
	defer loop.mu.Unlock()
	point := (i.Z*loop.extent.Y+i.Y)*loop.extent.X + i.X
	loop.limit.Publish(min(loop.limit.Load(), int64(point)))
}
