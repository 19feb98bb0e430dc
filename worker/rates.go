package worker

import (
	"time"

	"github.com/gogears/gogears/context"
)

// rates are a worker's memory of how fast its last few kernels were. Other bodies
// get no such credit: one may block, waiting for another of its indices.
type rates struct {
	known [16]rate
	next  int // the entry to replace
}

type rate struct {
	kernel context.Kernel
	each   float64 // nanoseconds for a point
}

func (r *rates) find(c *context.Context) *rate {
	for i := range r.known {
		if k := &r.known[i]; k.kernel != nil && k.kernel == c.Kernel() {
			return k
		}
	}
	return nil
}

// of returns the nanoseconds that a point of the gear is likely to take, with the
// gears fused to it; or 0.
func (r *rates) of(c *context.Context) float64 {
	if k := r.find(c); k != nil {
		return k.each * float64(c.Loop().Fused())
	}
	return 0
}

func (r *rates) note(c *context.Context, points int, took time.Duration) {
	if points == 0 || c.Kernel() == nil || !c.Kernel().NeedsIterator() {
		return
	}
	k, each := r.find(c), float64(took)/float64(points*c.Loop().Fused())
	// A brief part of a loop is mostly cache misses. Taken for the rate, it would have
	// the next loop cut up finer still.
	if took < 2*headStart && points < c.Loop().Points/4 && (k == nil || each > k.each) {
		return
	}
	if k == nil {
		k, r.next = &r.known[r.next], (r.next+1)%len(r.known)
	}
	*k = rate{c.Kernel(), each}
}
