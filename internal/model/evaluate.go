package model

import (
	"slices"

	"github.com/gogears/gogears/gears"
)

// workOf is a spawn or a release, inside a gear that is unsure to run or not.
func (p *predictor) workOf(s Step, unsure bool) *work {
	if s.Action == Release {
		return &work{modes: map[int]Mode{s.Datum: Out}, run: func() { p.data[s.Datum].release() }}
	}
	return &work{modes: s.Gear.modes(), gear: s.Gear, scope: s.Scope, run: func() { p.series(s.Gear, s.Scope, unsure) }}
}

// series runs a gear, its children and its continuations.
func (p *predictor) series(first *Gear, scope int, unsure bool) {
	unsure = unsure || p.program.Scopes[scope].Doomed
	for g := first; g != nil; g = g.Next {
		unsure = unsure || p.doubtful(g)
		why, called := p.body(g, scope, unsure)
		if called && why == nil {
			if why = p.children(g, unsure); why != nil && p.program.Scopes[scope].Doomed {
				why = p.skipOffspring(g)
			}
		}
		for _, holder := range []*Gear{g, first} {
			p.mark(holder, why, unsure)
		}
		if unsure {
			p.scopes[scope].unsure, p.Exact = true, false
		}
		if why != nil {
			p.Stats.Failed++
			p.scopes[scope].failures = append(p.scopes[scope].failures, why...)
			return
		}
	}
}

// skipOffspring is for children that would deadlock in a doomed scope. If that is cancelled
// while g's body runs, they are skipped and g does not fail. Doubt covers the worse outcome.
func (p *predictor) skipOffspring(g *Gear) (why []cause) {
	for _, child := range g.Children {
		if child.Action == Spawn {
			p.mark(child.Gear, cancellation, true)
		}
	}
	if g.Next != nil {
		return cancellation
	}
	return nil
}

// mark passes a gear's failure, and any doubt about it, to its outputs.
func (p *predictor) mark(g *Gear, why []cause, unsure bool) {
	for d, mode := range g.modes() {
		if mode&Out == 0 {
			continue
		}
		if p.data[d].unsure = p.data[d].unsure || unsure; why != nil {
			p.data[d].fail(why)
		}
	}
}

func (p *predictor) onGPU(g *Gear) bool {
	return p.machine.GPU && g.Placement != CPUOnly && g.Placement != PinnedCPU
}

func (p *predictor) doubtful(g *Gear) bool {
	for d, mode := range g.modes() {
		if mode&In != 0 && (p.data[d].unsure || p.doomed(d)) {
			return true
		}
	}
	return p.machine.Flaky && p.onGPU(g)
}

// obstacles lists every reason why the gear does not start.
func (p *predictor) obstacles(g *Gear, scope int) (why []cause) {
	if p.scopes[scope].cancelled {
		return cancellation
	}
	for d, mode := range g.modes() {
		switch s := p.data[d]; {
		case s.released:
			why = append(why, cause{g.name(), gears.ErrReleased})
		case s.unwritten && mode&Out == 0:
			why = append(why, cause{g.name(), gears.ErrDeadlock})
		case mode&In != 0:
			why = append(why, s.failure...)
		}
	}
	unique := map[cause]bool{}
	return slices.DeleteFunc(why, func(c cause) bool {
		defer func() { unique[c] = true }()
		return unique[c]
	})
}

func (p *predictor) extent(g *Gear) gears.Index {
	sides := [3]int{1, 1, 1}
	if g.Iterated && len(g.Counts) == 0 {
		return p.program.Data[g.Target.Datum].Shape
	}
	for axis, d := range g.Counts {
		p.data[d].fetch(host, 0, 1, &p.Stats)
		sides[axis] = p.data[d].values[0]
	}
	return gears.Index{X: sides[0], Y: sides[1], Z: sides[2]}
}

// body returns why the gear failed or was skipped, and whether any index ran.
func (p *predictor) body(g *Gear, scope int, unsure bool) (why []cause, called bool) {
	if why := p.obstacles(g, scope); len(why) > 0 {
		return why, false
	}
	for d, mode := range g.modes() {
		if mode&Out != 0 {
			p.data[d].unwritten = false
		}
	}
	p.Stats.Gears++
	extent := p.extent(g)
	if volume(extent) == 0 {
		return nil, false
	}
	if either := p.onGPU(g) && p.machine.Roaming; !p.onGPU(g) || p.machine.Flaky || either {
		p.runs[g.ID] = run{indices: volume(extent), partial: g.Fault != "", unsure: unsure || either}
	}
	p.compute(g, extent)
	switch g.Fault {
	case Returns:
		return []cause{{g.name(), errBody}}, true
	case Panics, Exits:
		return []cause{{g.name(), gears.ErrPanic}}, true
	}
	return nil, true
}

func (p *predictor) compute(g *Gear, extent gears.Index) {
	m, memory := p.program.mixerOf(g), host
	if p.onGPU(g) {
		memory = device
		bytes := 0
		for d := range g.modes() {
			bytes += len(p.data[d].values) * elementBytes
		}
		p.WorkingSet = max(p.WorkingSet, bytes)
	}
	for i, d := range g.Sources {
		m.sources[i] = p.data[d].values
		p.data[d].fetch(memory, 0, len(m.sources[i]), &p.Stats)
	}
	if g.Target.Mode == 0 {
		return
	}
	target := p.data[g.Target.Datum]
	m.target = target.values
	if g.modes()[g.Target.Datum]&In != 0 {
		target.fetch(memory, 0, len(m.target), &p.Stats)
	}
	if !g.Iterated {
		extent = m.shape
	}
	m.box(gears.Index{}, extent)
	target.wrote(memory, 0, len(m.target))
	target.unsure = false // until mark says otherwise
}

// children returns a failure only if they would deadlock, and then runs none.
func (p *predictor) children(g *Gear, unsure bool) []cause {
	for _, d := range g.Creates {
		p.create(d)
	}
	for _, rehearsal := range []bool{true, false} {
		q := newQueue()
		for d, s := range p.data {
			if s != nil && s.unwritten {
				q.empty[d] = false
			}
		}
		for _, child := range g.Children {
			w := p.workOf(child, unsure)
			if rehearsal {
				w.run = func() {}
			}
			q.add(w)
		}
		if len(q.waiting) > 0 {
			return []cause{{g.name(), gears.ErrDeadlock}}
		}
	}
	return nil
}
