package context

import "slices"

// This file is what is settled at a gear's spawn: where it may run.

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
		if own >= tinyTime {
			own *= float64(s.spawned.Load() - s.settled.Load())
		}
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
