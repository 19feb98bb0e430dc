package cudaworker

import (
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// The driver takes 3 us for a launch, which is the whole cost of a small gear.
// It takes a tenth of that to point a node of a CUDA graph at another kernel, and
// the GPU runs a graph's kernels with smaller gaps too. So while gears keep
// coming, a stream gathers launches into a convoy and sends them as one graph.
//
// A replay's convoys end at the same gears each time, so that their graphs can be
// launched again as they are (graphs.go).
//
// A gathered launch counts as made, so nothing could be done about a refusal.
// Only a launch like one that the driver has accepted is gathered.
type convoy struct {
	launches  *[longConvoy]cuda.Launch
	gears     *[longConvoy][]*context.Context // of each launch, for the stopwatch
	count     int
	first     uint64 // the number of the first launch's flight
	lastFirst uint64 // the same for the last call of send
	recorded  bool   // the stream's last gear is replayed
	due       bool   // the convoy ends with that gear
}

// The GPU pauses between two graphs, but waits for all of one to be gathered. So
// convoys grow with the work that it has in hand.
const (
	shortConvoy = 16
	longConvoy  = 128
	// leastGraph launches are faster as a graph than one by one.
	leastGraph = 3
)

// launchShape is what the driver may refuse a function's launch for.
type launchShape struct {
	grid, block [3]uint32
	shared      uint32
}

// acceptedShapes are the last few that a function was launched with on its own.
type acceptedShapes [8]launchShape

func (shapes *acceptedShapes) has(launch *cuda.Launch) bool {
	for i := range shapes {
		if s := &shapes[i]; s.grid == launch.Grid && s.block == launch.Block && s.shared == launch.Shared {
			return true
		}
	}
	return false
}

// board is called for each gear that takes off on the convoy's stream.
func (c *convoy) board(gear *context.Context) {
	number, last, recorded := gear.Replayed()
	count := number + 1
	c.recorded = recorded
	c.due = c.due || recorded && (last || count == shortConvoy || count == 3*shortConvoy || count%longConvoy == 0)
}

// send launches for the flights of s from the number first on, of which the last
// may be yet to depart.
func (l *loop) send(s *stream, first uint64, fn *function, launch *cuda.Launch) error {
	c := &s.convoy
	// An idle stream's first kernel should not wait for company, unless that is sure to come.
	idle := first == s.landed+1 && first != c.lastFirst && !c.recorded
	c.lastFirst = first
	if known := fn.accepted.has(launch); !known || idle || l.stopwatch.wantsAlone(launch) {
		if l.disband(s); l.Err() != nil {
			return l.Err()
		}
		err := l.launchTimed(s, launch, l.stopwatch.gears)
		if err == nil && !known {
			copy(fn.accepted[1:], fn.accepted[:])
			fn.accepted[0] = launchShape{launch.Grid, launch.Block, launch.Shared}
		}
		return err
	}
	if c.count == 0 {
		c.first = first
	}
	place := &c.launches[c.count]
	buffer := place.Params[:0]
	*place = *launch
	place.Params = append(buffer, launch.Params...) //nolint:gocritic // the place's own buffer
	if l.stopwatch.on {
		c.gears[c.count] = append(c.gears[c.count][:0], l.stopwatch.gears...)
	}
	c.count++
	if c.due || c.count == longConvoy || !c.recorded && c.count >= shortConvoy && c.first-s.finished < 2*longConvoy {
		l.dispatch(s, max(first, s.launched), true)
	}
	return nil
}

// replayProgress is how far the loop is through a replay.
type replayProgress struct {
	unfinished bool // the last gear was replayed, and not the last of its stretch
	since      time.Time
}

// replayLinger covers the linking of a batch.
const replayLinger = 30 * time.Microsecond

func (p *replayProgress) board(gear *context.Context) {
	_, last, recorded := gear.Replayed()
	*p = replayProgress{unfinished: recorded && !last}
}

// expectsMore reports whether convoys should wait for the rest of a replay, so as to
// end where they did the last time.
func (p *replayProgress) expectsMore() bool {
	if p.unfinished && p.since.IsZero() {
		p.since = time.Now()
	}
	return p.unfinished && time.Since(p.since) < replayLinger
}

// disband sends what has been gathered, before the convoy is complete.
func (l *loop) disband(s *stream) {
	if c := &s.convoy; c.count > 0 {
		l.dispatch(s, s.launched+1, c.recorded || c.count >= shortConvoy)
	}
}

// dispatch empties the convoy, none of whose flights has a number past last.
func (l *loop) dispatch(s *stream, last uint64, asGraph bool) {
	c := &s.convoy
	launches, gears := c.launches[:c.count], c.gears[:c.count]
	c.count, c.due = 0, false
	for asGraph && len(launches) >= leastGraph && l.Err() == nil {
		sent, err := l.launchGraph(s, launches, gears, last, c.recorded)
		if l.classify(err) != nil {
			l.graph.Log().Debug().Err(err).Msg("kernels are launched one by one")
		}
		launches, gears, asGraph = launches[sent:], gears[sent:], sent > 0
	}
	for i := 0; i < len(launches) && l.Err() == nil; i++ {
		_ = l.lose(l.launchTimed(s, &launches[i], gears[i]))
	}
}

// sent is the number of the last flight that the driver has all of.
func (s *stream) sent() uint64 {
	if s.convoy.count > 0 {
		return s.convoy.first - 1
	}
	return s.launched - uint64(len(s.window.members))
}
