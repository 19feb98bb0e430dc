package cudaworker

import (
	"errors"
	"slices"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// A stopwatch times kernels for meta gears. Whatever goes to the driver in one call, be
// it a kernel, a graph or a library's work, stands between two timed events: a lap. So
// gears are fused, batched and graphed as ever, and share their lap's time.
//
// The GPU's clock is tied to the host's by two facts: a lap begins after it was queued, and
// ends before it is read. Laps on an idle stream make the first bound tight.
//
// A driver call that fails here costs only a time, unless it has ended the GPU.
type stopwatch struct {
	on     bool
	gears  []*context.Context // of the launch that is being sent
	spare  []cuda.Event
	anchor cuda.Event // has passed, at the time anchoredAt
	// The driver gives intervals as float32, so the anchor has to stay recent.
	anchoredAt time.Duration
}

type lap struct {
	begin, end cuda.Event
	queued     time.Duration
	notBefore  time.Duration // its kernels cannot have started earlier
	gears      []*context.Context
}

// laps are a stream's, from the oldest that has not been read. A mark says how many came
// before it, so each is read before its gears land.
type laps struct {
	unread []lap
	made   uint64
}

const (
	// anchorAge keeps the rounding of an interval near 10 ns.
	anchorAge = 100 * time.Millisecond
	// A kernel of longThreads outlasts its launch, so a graph would gain it nothing and
	// only hide its time.
	longThreads = 1 << 20
	// A kernel starts at most launchLead before its launch returns.
	launchLead = 200 * time.Microsecond
)

// cover names the gears of the next launch.
func (w *stopwatch) cover(gears ...*context.Context) {
	if w.on {
		w.gears = append(w.gears[:0], gears...)
	}
}

func (w *stopwatch) coverMembers(members []*member) {
	if w.cover(); w.on {
		for _, m := range members {
			w.gears = append(w.gears, m.gear)
		}
	}
}

// wantsAlone reports whether a launch is to have a lap of its own.
func (w *stopwatch) wantsAlone(launch *cuda.Launch) bool {
	if !w.on {
		return false
	}
	threads := 1.0
	for axis := range launch.Grid {
		threads *= float64(launch.Grid[axis]) * float64(launch.Block[axis])
	}
	return threads >= longThreads
}

// launchTimed is the driver's Launch.
func (l *loop) launchTimed(s *stream, launch *cuda.Launch, gears []*context.Context) error {
	if !l.stopwatch.on {
		return l.driver.Launch(launch)
	}
	p := l.beginLap(s)
	err := l.driver.Launch(launch)
	l.endLaunch(s, p, err == nil, gears)
	return err
}

// beginLap returns the zero lap if there is to be none.
func (l *loop) beginLap(s *stream) (p lap) {
	if l.stopwatch.on {
		p.queued = l.graph.Now()
		p.begin = l.tick(s)
	}
	return p
}

// endLaunch is endLap after one call of the driver. That may have been held up for as long as
// another thread loads a module, which is no time of the kernel's.
func (l *loop) endLaunch(s *stream, p lap, sent bool, gears ...[]*context.Context) {
	if p.begin != 0 {
		p.notBefore = l.graph.Now() - launchLead
		l.endLap(s, p, sent, gears...)
	}
}

func (l *loop) endLap(s *stream, p lap, sent bool, gears ...[]*context.Context) {
	if p.begin == 0 {
		return
	}
	if sent {
		p.end = l.tick(s)
	}
	if p.end == 0 {
		l.stopwatch.spare = append(l.stopwatch.spare, p.begin)
		return
	}
	p.gears = slices.Compact(slices.Concat(gears...)) // a large gear takes several launches
	s.laps.unread, s.laps.made = append(s.laps.unread, p), s.laps.made+1
}

// tick records a timed event, or returns 0.
func (l *loop) tick(s *stream) cuda.Event {
	w := &l.stopwatch
	if len(w.spare) == 0 {
		event, err := l.driver.CreateTimedEvent()
		if l.classify(err) != nil {
			return 0
		}
		w.spare = append(w.spare, event)
	}
	last := len(w.spare) - 1
	event := w.spare[last]
	if l.classify(l.driver.RecordEvent(event, s.handle)) != nil {
		return 0
	}
	w.spare = w.spare[:last]
	return event
}

// readLaps gives gears their times, now that so many of the stream's laps have passed.
func (l *loop) readLaps(s *stream, passed uint64) {
	n := len(s.laps.unread) - int(s.laps.made-passed)
	for _, p := range s.laps.unread[:n] {
		l.readLap(p)
	}
	s.laps.unread = slices.Delete(s.laps.unread, 0, n)
}

func (l *loop) readLap(p lap) {
	w := &l.stopwatch
	took, err := l.driver.Elapsed(p.begin, p.end)
	var since time.Duration
	if w.anchor != 0 && err == nil {
		since, err = l.driver.Elapsed(w.anchor, p.begin)
	}
	if w.spare = append(w.spare, p.end); l.classify(err) != nil {
		w.spare = append(w.spare, p.begin)
		return
	}
	now := l.graph.Now()
	start := max(min(w.anchoredAt+since, now-took), p.queued)
	end := min(start+took, now)
	for _, c := range p.gears {
		c.Ran(max(start, min(p.notBefore, end-min(took, launchLead))), end, len(p.gears))
	}
	if w.anchor == 0 || since > anchorAge {
		w.anchor, p.begin, since = p.begin, w.anchor, 0
	}
	if w.anchoredAt = start - since; p.begin != 0 {
		w.spare = append(w.spare, p.begin)
	}
}

func (l *loop) destroyStopwatch() (err error) {
	events := l.stopwatch.spare
	for i := range l.streams {
		for _, p := range l.streams[i].laps.unread {
			events = append(events, p.begin, p.end)
		}
	}
	for _, event := range append(events, l.stopwatch.anchor) {
		if event != 0 {
			err = errors.Join(err, l.driver.DestroyEvent(event))
		}
	}
	return err
}
