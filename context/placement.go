package context

import (
	"slices"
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
	sent     float64 // when it went to a device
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
)

// Prefer sends the gears that have both bodies and no pin to one kind of worker.
func (g *Graph) Prefer(kind Pin) { g.preferred = kind }

// choices returns where a gear with a kernel may run. It opens the devices if the
// gear is bound for one.
func (g *Graph) choices(code *Code) (places, error) {
	mayStay := code.Body != nil && code.Pin != OnGPU
	switch at := Place(code.Pin) - Place(toward); {
	case mayStay && (at == hostPlace || at > 0 && int(at) <= len(g.stations) && g.station(at).working()):
		return only(at), nil
	case mayStay && (code.Pin == OnCPU || g.preferred == OnCPU):
		return only(hostPlace), nil
	case mayStay && g.preferred != OnGPU:
		return only(hostPlace) | g.candidatesFor(code.Kernel), nil
	}
	working, err := g.openFor(code.Kernel)
	if err != nil && mayStay {
		return only(hostPlace), nil
	}
	return working, err
}

// openAhead spares other spawners the wait, if a gear is about to open the devices.
func (g *Graph) openAhead(code *Code) {
	if code.Kernel != nil && (code.Body == nil || code.Pin == OnGPU) {
		_, _ = g.openFor(code.Kernel) // the gear will meet that error itself
	}
}

// assign gives c its device, or lets it roam.
func (c *Context) assign(code *Code) error {
	g, t := c.scope.graph, &c.detail.trip
	choices, err := g.choices(code)
	switch single := choices&(choices-1) == 0; {
	case err != nil:
		return err
	case !single || code.Pin >= toward: // which is still to be measured
		g.placer.mu.Lock()
		t.choices, t.piece = choices, g.pieceOf(code, c.detail.args)
		c.roams = !c.slight()
		g.placer.mu.Unlock()
		if single {
			t.claim(choices.first())
		}
	case !choices.has(hostPlace):
		c.device = g.station(choices.first()).Device
	}
	return nil
}

// slight reports whether a gear is left to the CPU with no more ado, since even choosing
// would show in its time. One in slightRun roams all the same, and is measured. The
// caller holds the placer's lock.
func (c *Context) slight() bool {
	const slightRun = 16
	s, t := c.scope, &c.detail.trip
	if !t.choices.has(hostPlace) || c.parent != nil || !t.wall.sure(t.size) || s.graph.placer.caprice != nil {
		return false
	}
	own := t.time(hostPlace)
	if t.choices != only(hostPlace) {
		// It may be one of many, or be about to find its data on a device.
		own *= float64(s.spawned.Load() - s.settled.Load())
		if s.graph.busyDevice() != nil || slices.ContainsFunc(c.detail.args, awayFromHost) {
			return false
		}
	}
	if own > roundTripTime {
		return false
	}
	t.slighted = (t.slighted + 1) % slightRun
	return t.slighted != 0
}

func awayFromHost(arg Arg) bool {
	return arg.IsData() && arg.Meta.scope != nil && cargo{Access: Access{Meta: arg.Meta, Mode: arg.Mode}}.away()
}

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

// mayShareDevice reports whether it could be enough for c that p is launched.
func (c *Context) mayShareDevice(p *Context) bool {
	if !c.roams && !p.roams {
		return c.device != nil && p.device == c.device
	}
	return c.mayLaunch() && p.mayLaunch()
}

func (c *Context) mayLaunch() bool { return c.roams || c.device != nil }

// joins reports whether c runs on the device where its predecessor has been launched,
// and decides that if it can. Work that was sent there after the mark holds c up only
// if it stays.
func (c *Context) joins(p *Context, mark float64) bool {
	if !c.roams || p.device == nil {
		return p.device != nil && p.device == c.device
	}
	g, t := c.scope.graph, &c.detail.trip
	at := g.placeOf(p)
	if where, placed := t.place(); placed || !t.choices.has(at) {
		return placed && where == at
	}
	pl, j := &g.placer, &g.placer.job
	pl.mu.Lock()
	defer pl.mu.Unlock()
	defer j.clear()
	if pl.caprice != nil {
		return pl.caprice(3) > 0 && t.claim(at)
	}
	if t.choices.has(hostPlace) && g.station(at).lacks(t.piece) {
		return false
	}
	j.add(c)
	for i := range j.data {
		j.data[i].fate = nowhere // that is for the last of the chain to weigh
	}
	stay := pl.movingTo(at, j, nil) + t.time(at)
	if mark > 0 && atomic.LoadInt32(&c.awaited) == 1 {
		stay += pl.loads[at].sent - max(mark, pl.loads[at].done)
	}
	// Data that leaves is likely to come back.
	qs := g.quote(j, j, t.choices&^only(at))
	leave := qs.host.or(qs.ready)
	return stay <= leave.total()+leave.moving+landingTime && t.claim(at)
}

// launched is releaseList for the successors of a gear that has been launched. Those
// that go elsewhere are left to wait for its end.
func (r *Runner) launched(c *Context) {
	var mark float64
	if t := &c.detail.trip; c.roams {
		p := &r.graph.placer
		p.mu.Lock()
		mark, t.began = t.behind, clock()
		t.void = t.void || c.detail.loop.ahead
		t.load.noteLaunch(t, t.began)
		p.mu.Unlock()
	}
	head := atomic.SwapPointer(&c.onLaunch, closedList)
	for next := (*edge)(head); next != nil && head != closedList; {
		e := next
		if next = e.next; e.to.joins(c, mark) {
			r.release(e.to)
		} else {
			e.publish(&c.onEnd)
		}
	}
}

// mayFollow reports whether c could run in a chain with first, which is admitted.
func (c *Context) mayFollow(first *Context) bool {
	if !c.roams {
		return c.device == first.device
	}
	g, t := c.scope.graph, &c.detail.trip
	at := g.placeOf(first)
	if where, placed := t.place(); placed || !t.choices.has(at) {
		return placed && where == at
	}
	if at == hostPlace {
		return first.detail.trip.history != nil // else it is pinned, and says nothing of c
	}
	g.placer.mu.Lock()
	defer g.placer.mu.Unlock()
	return !t.choices.has(hostPlace) || !g.station(at).lacks(t.piece)
}

// follow places a gear that mayFollow.
func (c *Context) follow(first *Context) {
	if c.roams {
		c.detail.trip.claim(c.scope.graph.placeOf(first))
	}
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
	r.workFor(c.scope)
	c.scope.deactivate()
	r.ready(c)
	r.drain()
	return true
}
