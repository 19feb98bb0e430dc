package worker

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/context"
)

// A deque holds ready Contexts. Its owner works at the newest end, which keeps
// its cache warm and recursion shallow; thieves take the oldest half.
//
// The owner takes no lock. It and a thief each move their own end first and then
// look at the other's, so when both want a Context at least one notices. The lock
// keeps thieves apart, and settles such a clash.
type deque struct {
	mu     sync.Mutex
	oldest atomic.Int64 // changed under mu
	_      cacheLine
	end    atomic.Int64       // one past the newest
	ring   []*context.Context // replaced under mu; its length is a power of two
}

type cacheLine [64]byte

func (d *deque) filled() bool { return d.oldest.Load() < d.end.Load() }

func (d *deque) slot(i int64) **context.Context { return &d.ring[i&int64(len(d.ring)-1)] }

func (d *deque) push(batch []*context.Context) {
	end := d.end.Load()
	// A thief may still be reading the slots just before oldest.
	if need := int(end-d.oldest.Load()) + len(batch) + maxSteal; need > len(d.ring) {
		d.grow(need)
	}
	for _, c := range batch {
		*d.slot(end) = c
		end++
	}
	d.end.Store(end)
}

func (d *deque) grow(need int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ring := make([]*context.Context, 1<<bits.Len(uint(need)))
	for i := d.oldest.Load(); i < d.end.Load(); i++ {
		ring[i&int64(len(ring)-1)] = *d.slot(i)
	}
	d.ring = ring
}

// popNewest returns nil if the deque is empty.
func (d *deque) popNewest() *context.Context {
	if !d.filled() {
		return nil
	}
	last := d.end.Add(-1)
	if d.oldest.Load() > last && !d.keep(last) {
		return nil
	}
	return *d.slot(last)
}

// keep reports whether the thief that the owner has clashed with gave way.
func (d *deque) keep(last int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.oldest.Load() > last {
		d.end.Store(last + 1)
		return false
	}
	return true
}

// takeOldest appends up to half of the Contexts, but at least one and at most
// limit, to into: the oldest last. The limit is at most maxSteal.
func (d *deque) takeOldest(into []*context.Context, limit int) []*context.Context {
	if !d.filled() {
		return into
	}
	d.mu.Lock()
	from := d.oldest.Load()
	to := from
	for agreed := false; !agreed; agreed = to == from || to <= d.end.Load() {
		to = from + min(max(d.end.Load()-from+1, 0)/2, int64(limit))
		d.oldest.Store(to)
	}
	for i := to - 1; i >= from; i-- {
		into = append(into, *d.slot(i))
	}
	d.mu.Unlock()
	return into
}
