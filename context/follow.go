package context

import "sync/atomic"

// This file places a gear with its predecessor, before it is ready.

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
	r.graph.surveyor.giveWay()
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
