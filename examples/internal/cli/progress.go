package cli

import (
	"math"
	"sync/atomic"

	"github.com/gogears/gogears/gears"
)

// Unknown is the progress of a job whose end cannot be told.
var Unknown = math.NaN()

// Measure tells the progress bar what part of the job is done, from 0 to 1. It calls part on a
// goroutine of its own, with the number of gears that have ended. Without this, the bar takes
// the gears that have been spawned for the whole job.
func (c *Command) Measure(part func(ended int64) float64) { c.meter.measure.Store(&part) }

// NoBar is for a program that has no end, such as a server.
func (c *Command) NoBar() { c.bar.stop() }

// A meter is the meta gear that counts work.
type meter struct {
	gears atomic.Int64
	// size is that of the iterator that has begun last, and covered is how far chunks have got since.
	size, covered atomic.Int64
	measure       atomic.Pointer[func(ended int64) float64]
}

func (m *meter) before(e *gears.Event) {
	if e.Kind == gears.GearEvent {
		m.size.Store(int64(e.Indices))
		m.covered.Store(0)
	}
}

func (m *meter) after(e *gears.Event) {
	switch e.Kind {
	case gears.ChunkEvent:
		m.covered.Add(int64(e.Indices))
	case gears.GearEvent:
		m.covered.Store(0)
		m.gears.Add(1)
	default:
	}
}

// heldBack is the fewest unfinished gears that a scope has while its spawner is made to wait.
const heldBack = 1 << 13

// read returns the gears that have ended, and the part of the job that is done.
func (m *meter) read(rt *gears.Runtime) (ended int64, part float64) {
	ended = m.gears.Load()
	if measure := m.measure.Load(); measure != nil {
		return ended, (*measure)(ended)
	}
	if rt == nil {
		return ended, Unknown
	}
	s := rt.Snapshot()
	left := len(s.Gears) + s.More
	if left == 0 || left >= heldBack {
		return ended, Unknown
	}
	begun := min(float64(m.covered.Load())/float64(max(m.size.Load(), 1)), 1)
	return ended, (float64(ended) + begun) / float64(ended+int64(left))
}
