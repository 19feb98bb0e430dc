// Package trace is a meta gear that keeps a runtime's latest events, and the pictures that
// are drawn from them. Recording only copies; all else is worked out when a picture is asked for.
package trace

import (
	"runtime"
	"sync"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/release"
)

// Budget is how many bytes of events a runtime keeps.
const Budget = 16 << 20

// A Recorder keeps the latest events that fit its budget, and the totals of the others.
type Recorder struct {
	// Each CPU worker has a pen to itself. Devices and transfers share the last.
	pens []pen

	mu      sync.Mutex // after a pen's
	full    []*page    // the oldest first
	bytes   int        // in those
	budget  int
	horizon time.Duration // when the latest event that has been dropped was reported
}

type pen struct {
	held    release.Bool
	page    *page
	events  int64
	dropped totals
	_       [64]byte
}

// lock costs half of what a sync.Mutex does. A worker's pen is contended only while a trace is
// being taken.
func (p *pen) lock() {
	for tries := 0; !p.held.CompareAndSwap(false, true); tries++ {
		if tries < 100 {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func (p *pen) unlock() { p.held.Publish(false) }

// NewRecorder is for a runtime with so many CPU workers.
func NewRecorder(cpus, budget int) *Recorder {
	return &Recorder{pens: make([]pen, cpus+1), budget: budget, horizon: -1}
}

// After is the meta gear's.
func (r *Recorder) After(e *context.Event) {
	p := &r.pens[len(r.pens)-1]
	if e.Device == 0 && uint(e.Lane) < uint(len(r.pens)) {
		p = &r.pens[e.Lane]
	}
	p.lock()
	defer p.unlock()
	if p.page == nil || p.page.bytes >= pageBytes {
		r.turn(p)
	}
	p.page.add(e)
	p.events++
}

// turn gives the pen an empty page: a new one, or the oldest once the budget is spent.
func (r *Recorder) turn(p *pen) {
	var room [4]*page
	old := room[:0]
	r.mu.Lock()
	if p.page != nil {
		r.full, r.bytes = append(r.full, p.page), r.bytes+p.page.bytes
	}
	for r.bytes > r.budget {
		oldest := r.full[0]
		r.full[0], r.full, r.bytes = nil, r.full[1:], r.bytes-oldest.bytes
		old, r.horizon = append(old, oldest), max(r.horizon, oldest.latest)
	}
	r.mu.Unlock()
	for _, pg := range old {
		p.dropped.addPage(pg)
	}
	if len(old) == 0 || !old[0].reuse() {
		p.page = newPage()
	} else {
		p.page = old[0]
	}
}

// count is how many events there have been.
func (r *Recorder) count() (events int64) {
	for i := range r.pens {
		p := &r.pens[i]
		p.lock()
		events += p.events
		p.unlock()
	}
	return events
}

// copyOut holds the workers up only for as long as it takes to copy the pages.
func (r *Recorder) copyOut() (pages []*page, dropped *totals, horizon time.Duration) {
	dropped = new(totals)
	for i := range r.pens {
		p := &r.pens[i]
		p.lock()
		defer p.unlock() // all are held together, so that no page moves meanwhile
		if dropped.merge(&p.dropped); p.page != nil {
			pages = append(pages, p.page.clone())
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pg := range r.full {
		pages = append(pages, pg.clone())
	}
	return pages, dropped, r.horizon
}
