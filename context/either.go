package context

import (
	"slices"
	"sync"
)

// eitherJobs are pairs of jobs: for the host, and for a device.
var eitherJobs = sync.Pool{New: func() any { return new([2]job) }}

// GoEither spawns the gears that plan gives for one kind of worker: the pinned or
// preferred kind if there is one, and otherwise that with the better price.
func (o Origin) GoEither(pin Pin, plan func(kind Pin) []Gear) {
	g := o.Scope.graph
	var gears []Gear
	switch {
	case pin != Anywhere:
		gears = plan(pin)
	case g.director != nil:
		gears = plan(g.director.Either())
	case g.preferred == OnGPU && g.DeviceErr() == nil:
		gears = plan(OnGPU)
	case g.preferred != Anywhere || len(g.stations) == 0:
		gears = plan(OnCPU)
	default:
		gears, pin = g.either(plan)
	}
	for _, gear := range gears {
		if code := gear.orNoCode(); pin != Anywhere && code.Pin == Anywhere && (pin < toward || code.Kernel != nil && code.Body != nil) {
			gear = gear.On(new(Code), pin)
		}
		o.Go(gear)
	}
}

// either returns the better plan, and the pin that sends its gears to their place.
func (g *Graph) either(plan func(kind Pin) []Gear) ([]Gear, Pin) {
	p := &g.placer
	jobs, _ := eitherJobs.Get().(*[2]job)
	onHost, onDevice := &jobs[0], &jobs[1]
	defer func() {
		onHost.clear()
		onDevice.clear()
		eitherJobs.Put(jobs)
	}()

	forHost := plan(OnCPU)
	p.mu.Lock()
	choices := g.sizeUp(onHost, forHost)
	small := p.caprice == nil && p.loads[hostPlace].backlog()+onHost.running(hostPlace) < roundTripTime && !slices.ContainsFunc(onHost.data, cargo.away)
	p.mu.Unlock()
	if choices == 0 {
		return forHost, Anywhere
	} else if small {
		return forHost, toward
	}

	forDevice := plan(OnGPU)
	p.mu.Lock()
	defer p.mu.Unlock()
	if choices = g.sizeUp(onDevice, forDevice); choices == 0 {
		return forHost, toward
	}
	qs := g.quote(onHost, onDevice, choices|only(hostPlace))
	at := g.settle(qs, onHost, onDevice, 1)
	if p.caprice != nil {
		if at = p.pick(choices | only(hostPlace)); at != hostPlace && !g.station(at).working() {
			at = hostPlace
		}
	}
	if at == hostPlace {
		return forHost, toward
	}
	return forDevice, toward + Pin(at)
}

// sizeUp makes j those of the gears that have kernels, and returns the devices that
// could run them all. The caller holds the placer's lock.
func (g *Graph) sizeUp(j *job, gears []Gear) places {
	choices := ^places(0)
	for _, gear := range gears {
		code := gear.orNoCode()
		if code.Kernel == nil {
			continue
		}
		choices &= g.candidatesFor(code.Kernel)
		j.pieces = append(j.pieces, g.pieceOf(code, gear.args))
		for _, arg := range gear.args {
			if m := arg.Meta; arg.IsData() && m.scope != nil && m.scope.graph == g {
				j.use(Access{m, arg.Mode})
			}
		}
	}
	if len(j.pieces) == 0 {
		return 0
	}
	return choices
}
