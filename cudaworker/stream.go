package cudaworker

import (
	"errors"
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// A stream numbers its flights from 1. An event costs nearly as much as a
// launch, so one is recorded only where something needs to know: a mark.
type stream struct {
	handle cuda.Stream
	number int

	flights  []*flight // those after landed, in order
	launched uint64
	finished uint64 // known to have run
	landed   uint64 // ended
	marks    []mark // not yet seen to pass
	events   []cuda.Event
	window   window
	convoy   convoy
	laps     laps
	fed      bool // it has had a flight in this turn of the loop
	small    bool // the last flight is a small kernel, or none
	scratch  scratch
	values   []destroyer // of each [PerStream]
	// behind is how far this stream is known to wait for each of the others.
	behind positions
}

// A mark is an event that follows the flights up to a number.
type mark struct {
	event cuda.Event
	after uint64
	laps  uint64
}

// positions has a flight's number, or 0, for each stream.
type positions [context.Streams]uint64

// markEvery bounds how many flights go without a mark while more keep coming.
const markEvery = 32

// marked is the number of the last flight that needs no further mark.
func (s *stream) marked() uint64 {
	if len(s.marks) > 0 {
		return s.marks[len(s.marks)-1].after
	}
	return s.finished
}

// markStreams ends a turn of the loop. It sees to it that every flight is sent,
// and will be seen to finish. Events between small kernels slow the GPU down, so
// those can wait for the last mark to pass.
func (l *loop) markStreams(caughtUp bool) {
	for i := range l.streams {
		s := &l.streams[i]
		if (caughtUp || !s.fed) && l.due(&s.window) {
			l.markAll(s)
		}
		starving := len(s.marks) == 0 && (caughtUp || !s.fed)
		if s.fed = false; (caughtUp || starving) && (!s.convoy.recorded || !l.replay.expectsMore()) {
			l.disband(s)
		}
		// The mark after a small kernel that is soon to be sent will do for those before it,
		// unless one of them is wanted: its window is not due for their sake.
		starving = starving && (!s.small || len(s.window.members) == 0 || s.sentIsWanted())
		if n := s.sent() - s.marked(); n >= markEvery || n > 0 && (starving || caughtUp && !s.small) {
			l.mark(s)
		}
	}
}

// sentIsWanted reports whether anything waits for a flight that has been sent and not marked.
func (s *stream) sentIsWanted() bool {
	from := max(s.marked(), s.landed)
	return slices.ContainsFunc(s.flights[from-s.landed:max(s.sent(), from)-s.landed], func(f *flight) bool { return len(f.held) > 0 || f.gear.Demanded() })
}

// markAll marks every flight of s, sending those that are being gathered.
func (l *loop) markAll(s *stream) {
	l.flush(s)
	if l.disband(s); s.marked() < s.launched {
		l.mark(s)
	}
}

// mark marks the flights of s that have been sent.
func (l *loop) mark(s *stream) {
	if l.Err() != nil {
		return
	}
	if len(s.events) == 0 {
		event, err := l.driver.CreateEvent()
		if l.lose(err) != nil {
			return
		}
		s.events = append(s.events, event)
	}
	last := len(s.events) - 1
	if l.lose(l.driver.RecordEvent(s.events[last], s.handle)) == nil {
		s.marks, s.events = append(s.marks, mark{s.events[last], s.sent(), s.laps.made}), s.events[:last]
	}
}

// poll brings finished up to date.
func (l *loop) poll(s *stream) {
	passed := 0
	for ; passed < len(s.marks) && l.Err() == nil; passed++ {
		m := s.marks[passed]
		if done, err := l.driver.QueryEvent(m.event); l.lose(err) != nil || !done {
			break
		}
		if s.finished, s.events = m.after, append(s.events, m.event); len(s.laps.unread) > 0 {
			l.readLaps(s, m.laps)
		}
	}
	s.marks = slices.Delete(s.marks, 0, passed)
}

// pick chooses the stream for a flight that has to follow needs. Staying on a
// predecessor's stream costs nothing, and taking the lowest of several makes a
// dense graph of small kernels settle on one. A kernel large enough to be worth
// an event moves to an idle stream rather than queue behind a stranger.
func (l *loop) pick(needs *positions, small bool) *stream {
	var shortest, follow *stream
	for i := range l.streams {
		s := &l.streams[i]
		if shortest == nil || len(s.flights) < len(shortest.flights) {
			shortest = s
		}
		if follow == nil && needs[i] > 0 {
			follow = s
		}
	}
	if follow == nil || !small && needs[follow.number] < follow.launched && len(shortest.flights) == 0 {
		return shortest
	}
	return follow
}

// pickBeside is pick for long work: it never queues behind a stranger while
// another stream has less to do.
func (l *loop) pickBeside(needs *positions) *stream {
	for i := range l.streams {
		if s := &l.streams[i]; needs[i] > 0 && needs[i] == s.launched {
			return s
		}
	}
	return l.pick(new(positions), false)
}

// order makes s wait for the flights in needs.
func (l *loop) order(s *stream, needs *positions) {
	for i, need := range needs {
		other := &l.streams[i]
		if other == s || need <= max(s.behind[i], other.finished) {
			continue
		}
		if other.marked() < need {
			l.markAll(other)
		}
		if l.Err() != nil {
			return
		}
		m := other.marks[slices.IndexFunc(other.marks, func(m mark) bool { return m.after >= need })]
		_ = l.lose(l.driver.WaitEvent(s.handle, m.event))
		s.behind[i] = m.after
	}
}

func (l *loop) destroy() error {
	errs := []error{l.forgetChains(), l.compositions.unload(l.driver), l.launcher.faults.destroy(l.device), l.streamer.faults.destroy(l.device), l.destroyStopwatch()}
	for i := range l.streams {
		s := &l.streams[i]
		errs = append(errs, s.dropLibraries(l.device))
		for _, m := range s.marks {
			s.events = append(s.events, m.event)
		}
		for _, event := range s.events {
			errs = append(errs, l.driver.DestroyEvent(event))
		}
	}
	return errors.Join(errs...)
}
