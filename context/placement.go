package context

import (
	"sync/atomic"
	"time"
)

// A gear that could run in several places roams. It is placed as late as can be, at
// the first of these:
//
//   - A predecessor is launched, and the gear joins it on that device, to be launched
//     ahead of its end. If it does not, that edge waits for the end.
//   - It joins a [Chain].
//   - It is ready, and a device is best even if nothing follows it.
//   - A CPU worker is about to run it, and looks at what is queued behind.
//
// So a gear is ready before its predecessor has ended only if both are on one device,
// as with gears that never had a choice. Context.device is set once it is ready.
type trip struct {
	piece
	choices places
	at      atomic.Int32 // one more than its Place, once it has one

	// The rest is for measuring. Whoever has the gear may write it.
	load     *load
	charge   float64 // its share of that
	behind   float64 // load.sent, up to and with it
	sent     float64 // when it went to a place that was idle
	began    float64 // when it was launched, or a CPU worker took it
	fetching float64 // how long its transfers should take
	worked   atomic.Int64
	alone    bool // it had its place to itself, and no compiler to wait for
	void     bool // it has failed
}

const (
	// A gear below tinyTime takes no longer than its launch would.
	tinyTime = launchTime
	// No job on the host's data ends sooner than roundTripTime on a device.
	roundTripTime = 2*transferTime + landingTime
	// A gear looks at one successor for each aheadTime that it would take the CPU.
	aheadTime = 1e3
	// It waits for them to be spawned for a 32nd of that time, and at most maxHesitation.
	maxHesitation = 50e3
	// A worker that takes longer than maxHandOver to start on a gear was busy, not asleep.
	maxHandOver = 25e3
)

func (t *trip) place() (p Place, placed bool) {
	at := t.at.Load()
	return Place(at - 1), at != 0
}

// claim reports whether the gear is at p, now that it is somewhere.
func (t *trip) claim(p Place) bool {
	return t.at.CompareAndSwap(0, int32(p)+1) || t.at.Load() == int32(p)+1
}

// placeOf is where a gear that is ready has been sent.
func (g *Graph) placeOf(c *Context) Place {
	for _, st := range g.stations {
		if st.Device == c.device {
			return st.place
		}
	}
	return hostPlace
}

// route sends on a roaming gear that has become ready. If it leaves c.device nil, a
// CPU worker has the last word.
func (r *Runner) route(c *Context) {
	g, t := r.graph, &c.detail.trip
	p, j := &g.placer, &g.placer.job
	p.mu.Lock()
	defer p.mu.Unlock()
	at, placed := t.place()
	if !placed {
		j.add(c)
		at, placed = g.chooseAlone(j, t)
		if j.clear(); placed {
			t.claim(at)
		}
	}
	if at == hostPlace && !r.worker && p.loads[hostPlace].gears == 0 {
		t.sent = clock()
	}
	g.send(c, at)
}

func (g *Graph) chooseAlone(j *job, t *trip) (at Place, final bool) {
	p := &g.placer
	qs := g.quote(j, j, t.choices)
	switch {
	case qs.ready == noQuote && !t.choices.has(hostPlace):
		return t.choices.first(), true // a lost device, which has the answer to that
	case p.caprice != nil && t.choices.has(hostPlace):
		return qs.ready.place, qs.ready != noQuote && p.caprice(3) == 0
	case p.caprice != nil:
		if at = p.pick(t.choices); g.station(at).working() {
			return at, true
		}
		return qs.ready.place, true
	case qs.ready.total() < qs.host.total():
		return g.settle(qs, j, j, 1), true
	}
	return hostPlace, qs.host.moving == 0 && qs.host.running < tinyTime
}

// send adds c to the load of a place. The caller holds the placer's lock.
func (g *Graph) send(c *Context, at Place) {
	p, t := &g.placer, &c.detail.trip
	if t.load = &p.loads[at]; at == hostPlace {
		c.device, t.charge = nil, t.coreTime()/p.cores
	} else {
		t.fetching = p.up.fetching(c, at)
		c.device, t.charge = g.station(at).Device, t.fetching+t.time(at)
		if t.alone = t.load.gears == 0 && !g.station(at).lacks(t.piece); t.alone {
			t.sent = clock()
		}
	}
	if c.detail.loop.ahead {
		t.charge, t.void = 0, true
	}
	t.load.gears++
	t.load.sent += t.charge
	t.behind = t.load.sent
}

func (t *trip) unload() {
	t.load.done += t.charge
	if t.load.gears--; t.load.gears == 0 {
		t.load.done = t.load.sent // whatever rounding has left
	}
}

// Unplaced reports whether a CPU worker has to call Place before it runs the gear.
func (c *Context) Unplaced() bool { return c.roams && c.device == nil && c.detail.trip.began == 0 }

// Place reports whether the gear is the CPU's. If not, it has gone to a device.
func (r *Runner) Place(c *Context) bool {
	g, t := r.graph, &c.detail.trip
	p := &g.placer
	if t.sent != 0 {
		p.mu.Lock()
		p.handOver.add(float32(min(clock()-t.sent, maxHandOver)))
		p.mu.Unlock()
	}
	if _, placed := t.place(); !placed {
		at := g.chooseAhead(c)
		if at != hostPlace && g.station(at).open() != nil {
			at = hostPlace
		}
		if t.claim(at); at != hostPlace {
			p.mu.Lock()
			t.unload()
			g.send(c, at)
			p.mu.Unlock()
			r.chores = append(r.chores, c)
			r.drain()
			return false
		}
	}
	p.mu.Lock()
	t.fetching, t.alone, t.began = p.down.fetching(c, hostPlace), t.load.gears == 1, clock()
	p.mu.Unlock()
	return true
}

// chooseAhead places a gear by what is queued behind it. The device may be shut.
func (g *Graph) chooseAhead(c *Context) Place {
	p, j, t := &g.placer, &g.placer.job, &c.detail.trip
	p.mu.Lock()
	own, first := t.time(hostPlace), t.load.gears == 1
	p.mu.Unlock()
	if c.parent == nil { // children are all linked before any starts
		for until := clock() + min(own/32, maxHesitation); first && clock() < until && !c.scope.awaited(); {
			continue
		}
		g.linking.Lock()
		defer g.linking.Unlock()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer j.clear()
	if p.caprice != nil {
		j.lookAhead(c, maxAhead)
		return p.pick(t.choices)
	}
	j.lookAhead(c, int(min(2+own/aheadTime, maxAhead)))
	qs := g.quote(j, j, t.choices)
	qs.host.waiting = max(qs.host.waiting-t.charge, 0)
	at := g.settle(qs, j, j, own/qs.host.running)
	if g.worthWaiting(qs, j) && !c.scope.cancelled() {
		return qs.cold.place
	}
	return at
}

// Worked adds one member's time in the gear's iterator.
func (c *Context) Worked(d time.Duration) {
	if c.roams {
		c.detail.trip.worked.Add(int64(d))
	}
}

// arrive takes an ending gear off its load, and learns from it.
func (r *Runner) arrive(c *Context) {
	g, t := r.graph, &c.detail.trip
	p, now := &g.placer, clock()
	p.mu.Lock()
	switch t.void = t.void || c.detail.loop.ahead || c.detail.loop.Points == 0; {
	case t.began == 0:
	case c.device != nil:
		t.load.noteLanding(g.placeOf(c), t, now)
	case !t.void && now > t.began:
		p.noteRun(c, now)
	}
	t.unload()
	p.mu.Unlock()
	if c.device == nil {
		r.releaseList(c, &c.onLaunch)
	}
}

// Divert is for a lost device, which has ended all that it had in flight. It reports
// whether it has taken back a gear that another device can run.
func (r *Runner) Divert(c *Context) bool {
	g := r.graph
	if !c.roams || c.detail.loop.ahead || c.detail.trip.choices&g.candidatesFor(c.detail.kernel) == 0 {
		return false
	}
	t := &c.detail.trip
	g.placer.mu.Lock()
	t.unload()
	g.placer.mu.Unlock()
	t.at.Store(0)
	t.sent = 0
	r.workFor(c.scope)
	c.scope.deactivate()
	r.ready(c)
	r.drain()
	return true
}
