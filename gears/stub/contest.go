package stub

import (
	"sync"
	"sync/atomic"
)

// A contest finds whether a kernel is faster with vectors or without. For one that
// mostly gathers and scatters, that depends on the processor and the data, so the
// compiler cannot tell. Both bodies give the same result, so a trial repeats no work:
// it times one chunk with vectors, and a later one without.
type contest struct {
	portable atomic.Bool  // the leader
	rest     atomic.Int64 // chunks until the next trial

	mu         sync.Mutex // held for a chunk that is timed; nobody waits for it
	vectorCost float64    // of the trial's first half, or 0
	score      int        // from 0 to sure, as trials have favoured the portable loop
}

const (
	// warmUp is how many chunks go untimed at first, while pages and caches are cold.
	warmUp = 8
	// sure is high enough that one disturbed trial does not change the leader.
	sure = 3
	// restPerLoss is how many chunks the leader runs for each that a trial of the other is worth.
	restPerLoss = 200
	// maxLoss keeps a chunk that was descheduled from ending the trials for good.
	maxLoss = 32
)

// start says which body a chunk is to run. If it is timed, the caller must call finish.
func (c *contest) start() (portable, timed bool) {
	if c.rest.Add(-1) >= 0 || !c.mu.TryLock() {
		return c.portable.Load(), false
	}
	return c.vectorCost > 0, true
}

// finish takes the time for each index of a timed chunk.
func (c *contest) finish(cost float64) {
	defer c.mu.Unlock()
	if c.vectorCost == 0 || cost == 0 { // a coarse clock may not have moved
		c.vectorCost = cost
		return
	}
	loss := cost / c.vectorCost
	if c.vectorCost = 0; loss < 1 {
		c.score, loss = min(c.score+1, sure), 1/loss
	} else {
		c.score = max(c.score-1, 0)
	}
	if c.portable.Store(2*c.score > sure); c.score == 0 || c.score == sure {
		c.rest.Store(int64(restPerLoss * min(loss, maxLoss)))
	}
}
