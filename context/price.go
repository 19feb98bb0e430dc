package context

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A job is gears that are priced as if they all ran in one place: one that is ready
// and those queued behind it. So a chain shares the cost of its transfers.
type job struct {
	pieces []piece
	data   []cargo
	queued []*Context // while looking ahead
}

// A cargo is a data gear of a job.
type cargo struct {
	Access       // the first
	written bool // by any of the gears
	fate    fate
}

// A fate is where a data gear is needed after a job.
type fate uint8

const (
	nowhere fate = iota
	toHost
	toDevice
)

const (
	maxAhead = 128
	maxCargo = 64
)

func (j *job) clear() {
	clear(j.pieces)
	clear(j.data)
	clear(j.queued)
	j.pieces, j.data, j.queued = j.pieces[:0], j.data[:0], j.queued[:0]
}

func (j *job) find(m *Meta) *cargo {
	for i := range j.data {
		if j.data[i].Meta == m {
			return &j.data[i]
		}
	}
	return nil
}

// use adds an access, in spawn order. With nothing else known, a result is taken to
// be for the host, unless the job itself reads it last or the host lacks it already.
func (j *job) use(a Access) {
	d := j.find(a.Meta)
	if d == nil {
		if len(j.data) == maxCargo || !a.OnDevice() {
			return
		}
		j.data = append(j.data, cargo{Access: a})
		d = &j.data[len(j.data)-1]
	}
	d.written, d.fate = d.written || a.Mode.Writes(), nowhere
	if a.Mode.Writes() && (d.Mode&In == 0 || d.missing(hostPlace) == 0) {
		d.fate = toHost
	}
}

func (j *job) add(c *Context) {
	j.pieces = append(j.pieces, c.detail.trip.piece)
	for _, a := range c.accesses {
		j.use(a)
	}
}

// lookAhead makes j the ready gear c and what follows it, up to so many Contexts. They
// all wait for c, so only the linker could change them: the caller keeps that out.
func (j *job) lookAhead(c *Context, most int) {
	j.queued = append(j.queued, c)
	for i := 0; i < len(j.queued); i++ {
		if member := j.queued[i]; member.travelsWith(c) {
			for _, list := range [...]*unsafe.Pointer{&member.onLaunch, &member.onEnd} {
				e := (*edge)(atomic.LoadPointer(list))
				for looked := len(j.queued); e != nil && looked < most; e, looked = e.next, looked+1 {
					if !slices.Contains(j.queued, e.to) {
						j.queued = append(j.queued, e.to)
					}
				}
			}
		}
	}
	// c stays first, even as the first writer of what earlier gears read.
	slices.SortFunc(j.queued[1:], func(a, b *Context) int { return cmp.Compare(a.id, b.id) })
	for _, next := range j.queued {
		if next.travelsWith(c) {
			j.add(next)
		} else {
			j.noteFates(next)
		}
	}
}

func (c *Context) travelsWith(first *Context) bool {
	return c.roams && c.detail.trip.choices == first.detail.trip.choices
}

// noteFates learns from a Context that follows the job and is no part of it.
func (j *job) noteFates(c *Context) {
	for _, a := range c.accesses {
		switch d := j.find(a.Meta); {
		case d == nil || a.Mode == In && c.role == visitRole: // which may move nothing
		case !a.Mode.needsValue():
			d.fate = nowhere
		case c.roams && !c.detail.trip.choices.has(hostPlace) || !c.roams && c.device != nil:
			d.fate = toDevice
		default:
			d.fate = toHost
		}
	}
}

func (d cargo) away() bool { return d.missing(hostPlace) > 0 || d.Meta.kept() == OnGPU }

// missing is how many bytes would have to come to p for the access.
func (a Access) missing(p Place) int {
	m := a.Meta.root()
	if a.Mode&In == 0 || m.blank.Load() {
		return 0
	}
	r := m.residence.Load()
	if r == nil && p == hostPlace || r != nil && r.summary.Load()&wholeBit(p) != 0 {
		return 0
	}
	if v := a.Meta.view(); v != nil && r != nil {
		return r.missing(p, m.inBytes(v.box))
	}
	return a.Meta.Bytes()
}

// running is the time of the job's gears at p.
func (j *job) running(p Place) (time float64) {
	for i := range j.pieces {
		time += j.pieces[i].time(p)
	}
	if p != hostPlace {
		time += landingTime
	}
	return time
}

// movingToHost is the time of the transfers that running the job on the CPU takes.
func (p *placer) movingToHost(j *job) (time float64) {
	for _, d := range j.data {
		time += p.down.transfer(d.missing(hostPlace))
		if d.written && (d.fate == toDevice || d.Meta.kept() == OnGPU) {
			time += p.up.transfer(d.Meta.Bytes())
		}
	}
	return time
}

// movingTo is that for a device. It leaves out the data gears that settled picks.
func (p *placer) movingTo(at Place, j *job, settled func(*Meta) bool) (time float64) {
	var bus float64
	var up, down int
	for _, d := range j.data {
		missing, kept := d.missing(at), d.Meta.kept()
		if missing > 0 {
			// What another device has comes by way of the host.
			elsewhere := p.down.transfer(d.missing(hostPlace))
			if time += elsewhere; elsewhere == 0 && (kept == OnGPU || d.fate == toDevice && !d.written || settled != nil && settled(d.Meta)) {
				continue
			}
		}
		up, bus = up+missing, bus+p.up.transfer(missing)
		if d.written && (kept == OnCPU || d.fate == toHost && kept != OnGPU) && (settled == nil || !settled(d.Meta)) {
			down, bus = down+d.Meta.Bytes(), bus+p.down.transfer(d.Meta.Bytes())
		}
	}
	switch first := &j.pieces[0]; {
	case up == 0:
	case first.streamed.knows(first.size):
		bus = first.streamed.at(first.size, 0) * float64(up+down)
	case first.delays.knows(first.size):
		bus += first.delays.at(first.size, 0)
	}
	return time + bus
}
