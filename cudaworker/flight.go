package cudaworker

import (
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/worker"
)

// A flight is a gear between its launch and its end. Successors on this device
// start as soon as it is launched; each data gear's [context.Fences] tell them
// which flights to queue behind. All other successors wait for it to land.
//
// A gear that launches nothing still gets a flight, and flights land only after
// those that they follow. So when a gear has ended, all that came before it on
// its data have too, as the edges between gears assume.
type flight struct {
	gear   *context.Context
	kernel *worker.Kernel // nil if nothing was launched
	ticket uint64
	needs  positions
	slot   int // among the fault records
	step   int // in its fusion, while that is being sent

	// uncertain says that it may yet fail: by itself, or through its producers.
	uncertain bool
	producers []*flight // the uncertain flights whose outputs it reads
	held      []job     // jobs that may not start until that is known
	failure   *context.Failure
	reported  bool // its launch failed, and the gear with it
	// users counts itself and its consumers, which read its failure word.
	users int
}

// maxFlights bounds how far ahead of the GPU the loop gets. It is below the
// depth at which the driver would block a launch.
const maxFlights = 512

type flights struct {
	airborne int
	made     int
	spare    []*flight
}

func (fs *flights) room() bool { return len(fs.spare) > 0 || fs.made < maxFlights }

func (fs *flights) take() *flight {
	fs.airborne++
	if last := len(fs.spare) - 1; last >= 0 {
		f := fs.spare[last]
		fs.spare = fs.spare[:last]
		return f
	}
	fs.made++
	return &flight{slot: fs.made - 1}
}

// A ticket names a flight by its stream and its number there.
func (s *stream) lastTicket() uint64 { return s.launched*context.Streams + uint64(s.number) }

// airborne returns the flight with the ticket, unless it has landed.
func (l *loop) airborne(ticket uint64) *flight {
	s, n := &l.streams[ticket%context.Streams], ticket/context.Streams
	if n <= s.landed {
		return nil
	}
	return s.flights[n-s.landed-1]
}

// producers appends the uncertain flights on whose success c depends.
func (l *loop) producers(into []*flight, c *context.Context, modes context.Mode) []*flight {
	for _, a := range c.Accesses() {
		if a.Mode&modes == 0 {
			continue
		}
		if p := l.airborne(a.Meta.Fences(l.place).Writer); p != nil && p.uncertain && !slices.Contains(into, p) {
			into = append(into, p)
		}
	}
	return into
}

// mustWait holds a job back for a producer that may fail, unless its kernel can
// see that for itself. Foreign code must not run on a failed value.
func (l *loop) mustWait(j job, k *worker.Kernel, idle bool) bool {
	switch {
	case idle:
		return l.holdBack(j, context.InOut, 0) // it overwrites nothing
	case k.Generated != nil:
		return l.holdBack(j, context.In, worker.Producers)
	}
	return l.holdBack(j, context.In, 0)
}

// holdBack makes a job wait if it has more uncertain producers than it watches.
func (l *loop) holdBack(j job, modes context.Mode, watches int) bool {
	var room [2 * worker.Producers]*flight
	producers := l.producers(room[:0], j.gear, modes)
	if len(producers) <= watches {
		return false
	}
	p := producers[0]
	p.held = append(p.held, job{gear: j.gear, rank: j.rank})
	return true
}

// awaited returns an airborne flight that c would have to follow, or nil.
func (l *loop) awaited(c *context.Context) *flight {
	var needs positions
	for _, a := range c.Accesses() {
		if a.OnDevice() {
			l.addNeeds(&needs, a)
		}
	}
	for i, need := range needs {
		if need > 0 {
			return l.airborne(need*context.Streams + uint64(i))
		}
	}
	return nil
}

func (l *loop) settled(c *context.Context) bool { return l.awaited(c) == nil }

// holdUntilSettled is for a job that no stream is going to order. It reports whether
// that has to wait.
func (l *loop) holdUntilSettled(j job) bool {
	f := l.awaited(j.gear)
	if f != nil {
		f.held = append(f.held, job{gear: j.gear, rank: j.rank, refusals: j.refusals})
	}
	return f != nil
}

// board gives c a flight.
func (l *loop) board(c *context.Context) *flight {
	l.runner.Begin(c)
	f := l.flights.take()
	*f = flight{gear: c, slot: f.slot, users: 1, producers: f.producers[:0]}
	for _, a := range c.Accesses() {
		if a.OnDevice() {
			l.addNeeds(&f.needs, a)
		}
	}
	return f
}

// takeOff finds a stream for a flight that is not gathered.
func (l *loop) takeOff(f *flight, small bool) *stream {
	s := l.pick(&f.needs, small)
	l.flush(s)
	l.assign(f, s, small)
	return s
}

// assign makes s wait for what f must follow.
func (l *loop) assign(f *flight, s *stream, small bool) {
	l.order(s, &f.needs)
	s.small, s.fed = small, true
	s.convoy.board(f.gear)
	l.replay.board(f.gear)
}

func (l *loop) addNeeds(needs *positions, a context.Access) {
	need := func(stream, n uint64) {
		if n > l.streams[stream].landed {
			needs[stream] = max(needs[stream], n)
		}
	}
	fences := a.Meta.Fences(l.place)
	need(fences.Writer%context.Streams, fences.Writer/context.Streams)
	if a.Mode.Writes() {
		for stream, n := range fences.Readers {
			need(uint64(stream), n)
		}
	}
}

// depart puts the flight on its stream's books and releases its successors.
func (l *loop) depart(f *flight, s *stream) {
	if l.book(f, s); f.gear.Demanded() {
		l.markAll(s)
	}
	l.runner.Launched(f.gear)
}

func (l *loop) book(f *flight, s *stream) {
	s.launched++
	s.flights = append(s.flights, f)
	f.ticket = s.lastTicket()
	for _, a := range f.gear.Accesses() {
		if a.Mode.Writes() {
			*a.Meta.Fences(l.place) = context.Fences{Writer: f.ticket}
		} else if a.OnDevice() {
			a.Meta.Fences(l.place).Readers[s.number] = s.launched
		}
		if f.kernel != nil {
			l.occupy(a, s)
		}
	}
	if f.kernel != nil {
		f.gear.RunsOn(s.number)
	}
}

// skip sends off a gear that launches nothing.
func (l *loop) skip(c *context.Context) {
	f := l.board(c)
	l.depart(f, l.takeOff(f, true))
}

// land ends the gears that have run or, on a lost device, all that are in
// flight. It reports whether there were any.
func (l *loop) land() bool {
	before := l.flights.airborne
	if before == 0 {
		return false
	}
	for i := range l.streams {
		l.poll(&l.streams[i])
	}
	lost := l.Err()
	if lost != nil {
		_ = l.tidy(l.quiesce) // the gears fail either way
	}
	for again := true; again; {
		again = false
		for i := range l.streams {
			again = l.landStream(&l.streams[i], lost) || again
		}
	}
	return l.flights.airborne < before
}

func (l *loop) landStream(s *stream, lost error) bool {
	n := 0
	for _, f := range s.flights {
		ran := s.landed < s.finished
		if !ran && lost == nil || !l.reached(&f.needs) {
			break
		}
		if ran {
			l.commit(f, nil)
		} else {
			l.commit(f, lost)
		}
		s.landed++
		n++
	}
	s.flights = slices.Delete(s.flights, 0, n)
	return n > 0
}

// reached reports whether the flights have landed.
func (l *loop) reached(flights *positions) bool {
	for i, need := range flights {
		if need > l.streams[i].landed {
			return false
		}
	}
	return true
}

// commit ends a flight's gear, failing it if there is a cause.
func (l *loop) commit(f *flight, cause error) {
	c := f.gear
	for _, p := range f.producers {
		if f.failure == nil {
			f.failure = p.failure
		}
		l.drop(p)
	}
	own := f.failure == nil
	if own && cause == nil && f.uncertain {
		cause = l.launcher.faults.read(f)
	}
	if own && cause != nil && f.kernel != nil {
		f.failure = c.Failure(cause)
	}
	if f.failure != nil && !f.reported {
		// An output that a later flight has overwritten is that flight's concern.
		c.Fail(f.failure, own, func(m *context.Meta) bool { return m.Fences(l.place).Writer != f.ticket })
	}
	for _, j := range f.held {
		l.ready.push(j)
	}
	f.gear, f.kernel, f.held = nil, nil, nil
	l.flights.airborne--
	l.drop(f)
	l.end(c)
}

func (l *loop) drop(f *flight) {
	if f.users--; f.users > 0 {
		return
	}
	if f.failure != nil && f.uncertain {
		l.launcher.faults.reset(l.device, f)
	}
	f.failure = nil
	l.flights.spare = append(l.flights.spare, f)
}
