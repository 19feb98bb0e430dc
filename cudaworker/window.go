package cudaworker

import (
	"time"

	"github.com/gogears/gogears/context"
)

// A window is the last flights of a stream, whose Go kernels have not been sent.
// They count as launched, so their successors arrive and join them. When it is
// flushed, batch.go and fuse.go cover it with as few launches as they can. No mark
// falls inside a window, so they are free to reorder it.
//
// As in a convoy, nothing could be done about a refusal. Only a kernel that the
// driver has launched before is gathered.
type window struct {
	members  []member
	first    uint64 // the number of the first one's flight
	demanded bool   // something waited for a member when it was gathered

	// When it was first seen, and first seen with as many members as now.
	opened, grown time.Time
	seen          int
}

type member struct {
	*flight
	function *function
	geometry geometry
	fuses    bool
}

const (
	// windowLength is a multiple of maxSteps, so that a long chain is cut evenly.
	windowLength = 4 * maxSteps
	// linger is how long a window waits for one more gear.
	linger = 50 * time.Microsecond
	// mostLingers keeps a slow trickle of gears from leaving the GPU idle.
	mostLingers = 10
	smallBlocks = 128
)

// gains reports whether the gear could share a launch.
func (m *member) gains() bool {
	return m.kernel.Generated != nil && m.function.accepted[0] != (launchShape{}) && (m.small() || m.fuses && !m.geometry.sliced())
}

// small reports whether its launch takes about as long as its work.
func (m *member) small() bool { return m.geometry.blocks() <= smallBlocks }

// company returns the stream on which m may share a launch, or nil.
func (l *loop) company(m *member) *stream {
	f := m.flight
	for i := range l.streams {
		if s := &l.streams[i]; len(s.window.members) > 0 && f.needs[i] >= s.window.first {
			return s
		}
	}
	s := l.gathering
	if s == nil {
		return nil
	}
	for i, need := range f.needs {
		if i != s.number && need > max(s.behind[i], l.streams[i].finished) {
			return nil
		}
	}
	if s.small && m.geometry.tiny() {
		return s
	}
	members := s.window.members
	if last := len(members) - 1; last >= 0 && m.fuses && members[last].fuses && alike(members[last].gear, f.gear) {
		return s
	}
	for i := len(members) - 1; i >= 0 && m.small(); i-- {
		if members[i].function == m.function {
			return s
		}
	}
	return nil
}

// gather sends off a flight by way of a window.
func (l *loop) gather(m *member) {
	f, s := m.flight, l.company(m)
	if s == nil {
		s = l.pick(&f.needs, m.geometry.tiny())
	}
	w := &s.window
	if w.demanded && !m.small() {
		l.flush(s) // what is waited for should not wait for a long kernel too
	}
	l.assign(f, s, m.geometry.tiny())
	if len(w.members) == 0 {
		w.first = s.launched + 1
	}
	w.members, w.demanded = append(w.members, *m), w.demanded || f.gear.Demanded()
	l.gathering = s
	l.book(f, s)
	// A replay's convoys end with its windows, which are then the same each time.
	s.convoy.due = false
	if _, last, _ := f.gear.Replayed(); len(w.members) == windowLength {
		l.markAll(s)
	} else if last {
		l.flush(s)
		l.disband(s)
	}
	l.runner.Launched(f.gear)
}

// due reports whether a window that has stopped growing should be flushed.
func (l *loop) due(w *window) bool {
	switch {
	case len(w.members) == 0:
		return false
	case l.Err() != nil || l.room.short:
		return true
	}
	var asked *context.Scope
	for i := range w.members {
		m := &w.members[i]
		// A child's siblings were all linked before it started, so none is yet to come.
		if len(m.held) > 0 || m.gear.Demanded() || m.gear.Nested() {
			return true
		}
		if s := m.gear.Scope(); s != asked && s.Drained(l.flights.airborne) {
			return true
		}
		asked = m.gear.Scope()
	}
	now := time.Now()
	if w.seen == 0 {
		w.opened = now
	}
	if w.seen != len(w.members) {
		w.seen, w.grown = len(w.members), now
	}
	return now.Sub(w.grown) >= l.linger || now.Sub(w.opened) >= mostLingers*l.linger
}

// flush sends a stream's window. On a lost device its gears may have ended already.
func (l *loop) flush(s *stream) {
	w := &s.window
	if len(w.members) == 0 {
		return
	}
	demanded := false
	if l.Err() == nil {
		l.sendBatches(s, l.planner.batch(w.members, l.place))
		l.planner.clear()
		for i := range w.members {
			demanded = demanded || w.members[i].gear.Demanded()
		}
	}
	*w = window{members: w.members[:0]}
	if demanded {
		l.markAll(s)
	}
}

// sendAlone launches members as if they had not been gathered.
func (l *loop) sendAlone(s *stream, members ...*member) {
	for _, m := range members {
		_ = l.lose(l.launchSlices(m.flight, s, s.window.first, m.function, &m.geometry))
	}
}
