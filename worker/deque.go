package worker

import (
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/context"
)

// A deque holds ready Contexts. Its owner works at the newest end, which keeps
// its cache warm and recursion shallow; thieves take the oldest half. Every
// operation moves a batch under one lock, which is cheaper than a lock-free
// deque's fence for each element.
type deque struct {
	// filled lets others look without taking the lock's cache line from the
	// owner. It changes only when the deque becomes empty or stops being so.
	filled atomic.Bool
	_      cacheLine

	mu     sync.Mutex
	items  []*context.Context // from oldest on
	oldest int
}

type cacheLine [64]byte

func (d *deque) push(batch []*context.Context) {
	d.mu.Lock()
	if d.oldest > len(d.items)/2 {
		d.items = d.items[:copy(d.items, d.items[d.oldest:])]
		d.oldest = 0
	}
	d.items = append(d.items, batch...)
	if !d.filled.Load() {
		d.filled.Store(true)
	}
	d.mu.Unlock()
}

// popNewest returns nil if the deque is empty.
func (d *deque) popNewest() (c *context.Context) {
	if !d.filled.Load() {
		return nil
	}
	d.mu.Lock()
	if last := len(d.items) - 1; last >= d.oldest {
		c, d.items = d.items[last], d.items[:last]
		d.noteEmpty()
	}
	d.mu.Unlock()
	return c
}

// takeOldest appends up to half of the Contexts, but at least one and at most
// limit, to into: the oldest last.
func (d *deque) takeOldest(into []*context.Context, limit int) []*context.Context {
	if !d.filled.Load() {
		return into
	}
	d.mu.Lock()
	n := min((len(d.items)-d.oldest+1)/2, limit)
	for i := d.oldest + n - 1; i >= d.oldest; i-- {
		into = append(into, d.items[i])
	}
	d.oldest += n
	d.noteEmpty()
	d.mu.Unlock()
	return into
}

func (d *deque) noteEmpty() {
	if d.oldest == len(d.items) {
		d.items, d.oldest = d.items[:0], 0
		d.filled.Store(false)
	}
}
