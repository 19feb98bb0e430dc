package context

import (
	"math"
	"math/bits"
	"slices"
)

// This file chooses the place where a job would end soonest. Three things keep that
// from settling on a wrong answer, and each spends only in proportion to what it may
// save: rent moves data that is used again and again, doubt tries the runner-up, and
// a device is opened and given kernels once doing without has cost about as much.

const (
	openTime    = 200e6
	compileTime = 50e6
	// compileAfter is far below compileTime, since nothing waits for that compiling.
	compileAfter = 1e6
)

// A quote is the price of a job at one place.
type quote struct {
	place                    Place
	waiting, moving, running float64
	rented                   bool // moving leaves out data that has paid its rent
}

var noQuote = quote{running: math.Inf(1)}

func (q quote) total() float64 { return q.waiting + q.moving + q.running }

func (q quote) or(other quote) quote {
	if other.total() < q.total() {
		return other
	}
	return q
}

// quotes are the best of each kind.
type quotes struct {
	host  quote
	ready quote // of devices that could start at once
	cold  quote // of those that are shut, or lack a kernel
}

// quote prices a job, which may have other gears on the host than on a device. The
// caller holds the placer's lock, as for all of this file.
func (g *Graph) quote(onHost, onDevice *job, choices places) quotes {
	p := &g.placer
	qs := quotes{noQuote, noQuote, noQuote}
	if choices.has(hostPlace) {
		qs.host = quote{waiting: p.loads[hostPlace].backlog(), moving: p.movingToHost(onHost), running: onHost.running(hostPlace)}
		if p.loads[hostPlace].gears == 0 {
			// A worker has to be woken, and then whoever waits. For a device, both poll.
			qs.host.waiting += 2 * float64(p.handOver.rate)
		}
	}
	for _, st := range g.stations {
		if !choices.has(st.place) || !st.shut() && !st.working() {
			continue
		}
		q := p.quoteAt(st.place, onDevice)
		switch {
		case !choices.has(hostPlace) || !st.shut() && !slices.ContainsFunc(onDevice.pieces, st.lacks):
			qs.ready = qs.ready.or(q)
		case !slices.ContainsFunc(onDevice.pieces, func(pc piece) bool { return pc.broken.has(st.place) }):
			qs.cold = qs.cold.or(q)
		}
	}
	return qs
}

func (p *placer) quoteAt(at Place, j *job) quote {
	q := quote{place: at, waiting: p.loads[at].backlog(), moving: p.movingTo(at, j, nil), running: j.running(at)}
	paid := func(m *Meta) bool { return m.paid(q.moving) }
	if q.moving > 0 && slices.ContainsFunc(j.data, func(d cargo) bool { return paid(d.Meta) }) {
		q.moving, q.rented = p.movingTo(at, j, paid), true
	}
	return q
}

// lacks reports whether the device would have to compile the piece's kernel.
func (st *station) lacks(pc piece) bool {
	_, compiles := st.Device.(Warmer)
	return compiles && !pc.compiled.has(st.place)
}

// settle is the last word on a job, of which the fraction share is placed by it.
func (g *Graph) settle(qs quotes, onHost, onDevice *job, share float64) Place {
	best, other := qs.host, qs.ready
	if other.total() < best.total() {
		best, other = other, best
	}
	if saving := min(best.total()-qs.cold.total(), qs.host.moving+qs.host.running); saving > 0 {
		g.earn(g.station(qs.cold.place), onDevice, saving*share, saving)
	}
	if first := &onHost.pieces[0]; first.doubts[classOf(first.size)].due(best, other, share) {
		if best = other; best.place == hostPlace {
			g.placer.reopen(onHost, hostPlace)
		} else {
			g.placer.reopen(onDevice, best.place)
		}
	}
	if best.rented {
		for _, d := range onDevice.data {
			d.Meta.endLease()
		}
	}
	if gain := qs.host.running - qs.ready.or(qs.cold).running; best.place == hostPlace && gain > 0 {
		for _, d := range onDevice.data {
			d.Meta.needLedger().rent.paid += float32(gain * share)
		}
	}
	return best.place
}

// A doubt is the case for trying the runner-up, whose figures may be stale or come from
// a disturbed run. A trial is two runs, as the first finds threads asleep and caches cold.
// Trials start early, and come to cost a 32nd of the time.
type doubt struct {
	spent  float32 // on the winner, since the last trial
	trials uint8
	again  bool  // the second run is to come
	place  Place // of the last trial
}

func (d *doubt) due(best, other quote, share float64) bool {
	loss, again := other.total()-best.total(), d.again
	// A device's first runs may have set things up, and taken any time at all.
	early := other != noQuote && other.place != hostPlace && best.total() > roundTripTime && (d.trials < 2 || again)
	if d.again = false; !(loss < 3*best.total() || early) {
		return false
	} else if again && other.place == d.place {
		return true
	}
	d.spent += float32((best.moving + best.running) * share)
	if float64(d.spent) < max(loss, best.total()/2)*float64(int(4)<<d.trials) {
		return false
	}
	*d = doubt{trials: min(d.trials+1, 4), again: true, place: other.place}
	return true
}

// reopen lets one trial overturn the figures that a job's price at a place rests on.
func (p *placer) reopen(j *job, at Place) {
	for _, pc := range j.pieces {
		if at == hostPlace {
			pc.wall.reopen(pc.size)
			pc.work.reopen(pc.size)
		} else {
			pc.devices[at-1].reopen(pc.size)
			pc.delays.reopen(pc.size)
			pc.streamed.reopen(pc.size)
		}
	}
	for i := 0; i < len(j.data) && at != hostPlace; i++ {
		p.up.reopen(float64(j.data[i].Meta.Bytes()))
		p.down.reopen(float64(j.data[i].Meta.Bytes()))
	}
}

// rent is what staying on the host has cost the gears of one data gear. No queue shows
// a table that every request reads, or a loop that waits after each step; this does.
type rent struct {
	paid  float32
	moves uint8 // each makes the next four times as dear, in case the host takes it back
}

func (m *Meta) paid(moving float64) bool {
	l := m.ledger.Load()
	return l != nil && l.rent.paid > 0 && float64(l.rent.paid) > math.Ldexp(moving, 1+2*int(l.rent.moves)) && m.kept() != OnCPU
}

func (m *Meta) endLease() {
	if l := m.ledger.Load(); l != nil && l.rent.paid > 0 {
		l.rent = rent{moves: min(l.rent.moves+1, 16)}
	}
}

// earn counts what a job loses for want of a device, and warms that in the background
// once the losses so far and those in sight are worth it.
func (g *Graph) earn(st *station, j *job, lost, inSight float64) {
	p := &g.placer
	if l := &p.loads[st.place]; st.shut() && !l.waking {
		if j.pieces[0].work.measured == 0 {
			return // guesses earn nothing
		}
		if l.waking = l.forgone+inSight >= openTime; !l.waking {
			l.forgone += lost
			return
		}
	} else if h := j.pieces[0].history; h.forgone+inSight < compileAfter {
		h.forgone += lost
		return
	}
	var wanted []piece
	for _, pc := range j.pieces {
		if st.lacks(pc) && !pc.compiling.has(st.place) {
			pc.compiling |= only(st.place)
			wanted = append(wanted, pc)
		}
	}
	if len(wanted) > 0 && !p.stopped {
		p.warming.Go(func() { g.warm(st, wanted) })
	}
}

// warm opens a device and compiles kernels for it. The caller does not hold the lock.
func (g *Graph) warm(st *station, pieces []piece) {
	warmer, lazy := st.Device.(Warmer)
	if !lazy || st.open() != nil {
		return
	}
	for _, pc := range pieces {
		if g.root.ending.Load() {
			return
		}
		err := warmer.Compile(pc.kernel)
		if err != nil {
			g.log.Warn().Err(err).Msg("a kernel is left to the CPU")
		}
		g.placer.mu.Lock()
		if err == nil {
			pc.compiled |= only(st.place)
		} else {
			pc.broken |= only(st.place)
		}
		g.placer.mu.Unlock()
	}
}

// worthWaiting reports whether a job's first gear alone would take the CPU longer than
// the whole job would take a cold device, with its start.
func (g *Graph) worthWaiting(qs quotes, j *job) bool {
	if qs.cold == noQuote || j.pieces[0].work.measured == 0 && qs.host.moving == 0 || qs.ready.total() <= qs.cold.total() {
		return false
	}
	start := compileTime
	if g.station(qs.cold.place).shut() {
		start += openTime
	}
	return start+qs.cold.total() < min(qs.host.moving+j.pieces[0].time(hostPlace), qs.ready.total())
}

// Scramble makes the runtime of s place gears at random, so that tests see every mix.
func (s *Scope) Scramble(intN func(n int) int) {
	p := &s.graph.placer
	p.mu.Lock()
	defer p.mu.Unlock()
	p.caprice = intN
}

// pick returns one of the places, at random.
func (p *placer) pick(s places) Place {
	for range p.caprice(bits.OnesCount16(uint16(s))) {
		s &= s - 1
	}
	return s.first()
}
