package context

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
)

// findings are a [Snapshot] in the making.
type findings struct {
	running, others, waiting []Activity
	promises                 []*Context
	spawners                 []uintptr
	// Of the gears that were spawned from outside: how many were found, how many of those
	// are in the lists, and how many there are by their scopes' counts.
	found, listed, reckoned int
}

// note adds what describe returns, if there is room for a gear in that state.
func (f *findings) note(state State, describe func() Activity) bool {
	list, room := &f.others, maxActive
	switch state {
	case Running:
		list = &f.running
	case Waiting:
		list, room = &f.waiting, maxWaiting
	}
	if len(*list) == room {
		return false
	}
	a := describe()
	a.State = state
	*list = append(*list, a)
	return true
}

func (v *survey) snapshot() Snapshot {
	if v.partial {
		v.found = max(v.found, v.reckoned)
	}
	s := Snapshot{Gears: slices.Concat(v.running, v.others, v.waiting), More: v.found - v.listed}
	for _, c := range v.promises {
		s.Promises = append(s.Promises, c.accesses[0].Meta.String())
	}
	for _, site := range v.spawners {
		frame, _ := runtime.CallersFrames([]uintptr{site}).Next()
		s.Spawners = append(s.Spawners, fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line))
	}
	slices.Sort(s.Promises)
	slices.Sort(s.Spawners)
	return s
}

// reckon counts the gears of s, for the case that the survey has not found them all.
func (v *survey) reckon(s *Scope) { v.reckoned += s.unfinished() + s.parkedGears }

// list lists the wanted Contexts, those spawned first if there are too many.
func (v *survey) list() {
	var gears []*node
	for i := range v.nodes {
		switch n := &v.nodes[i]; {
		case !n.wanted:
		case n.c.role == gearRole:
			gears = append(gears, n)
		case n.c.role == promiseRole && n.c.blockers > 0:
			v.promises = withHandle(v.promises, n.c)
		}
	}
	slices.SortFunc(gears, func(a, b *node) int { return cmp.Compare(a.c.id, b.c.id) })
	for _, n := range gears {
		v.listGear(n.c, v.stateOf(n), func() Activity { return v.holdUp(n) })
	}
}

// stateOf is for a gear whose body is not running.
func (v *survey) stateOf(n *node) State {
	switch c := n.c; {
	case n.in != 0 || c.blockers > 0:
		return Waiting
	case c.pending.Load() > 0:
		return Nesting
	case v.deviceOf(c) != nil && atomic.LoadPointer(&c.onLaunch) == closedList:
		return Launched
	case v.partial:
		return Waiting // perhaps for a gear that was not found
	case v.deviceOf(c) != nil:
		return Loading
	}
	return Ready
}

// listGear lists a gear and those of its descendants that are running.
func (v *survey) listGear(c *Context, state State, holdUp func() Activity) {
	for i, s := range v.sights {
		switch {
		case s.rank != c.id || slices.Contains(v.sights[:i], s): // an iterator has several workers
		case s.nested:
			state = Nesting
			v.note(Running, func() Activity { return Activity{Gear: s.name, Within: c.name} })
		default:
			state = Running
		}
	}
	v.found++
	if v.note(state, func() (a Activity) {
		if state == Waiting {
			a = holdUp()
		}
		a.Gear = c.name
		return a
	}) {
		v.listed++
	}
}

// holdUp gives one reason why a gear waits. A missing producer is the best.
func (v *survey) holdUp(n *node) Activity {
	for _, why := range n.c.causes {
		if o := n.c.earlyOrder(why); o != nil && o.unwritten {
			return Activity{Data: why.data.String()}
		}
	}
	p := v.worst(n)
	if p == nil {
		return Activity{}
	}
	data := contested(p.c, n.c)
	// What only stands between gears is no reason, so long as it waits itself.
	for hops := 0; p.c.role != gearRole && p.in != 0 && hops < fewAccesses; hops++ {
		p = v.worst(p)
	}
	if p.c.role != gearRole {
		data = "" // it is in the description
	}
	return Activity{For: p.c.String(), Data: data}
}

// worst returns the predecessor that is likely to end last, or nil.
func (v *survey) worst(n *node) (worst *node) {
	for p := range v.predecessors(n) {
		if worst == nil || cmp.Or(cmp.Compare(min(p.c.blockers, 1), min(worst.c.blockers, 1)), cmp.Compare(p.c.id, worst.c.id)) > 0 {
			worst = p
		}
	}
	return worst
}

// contested describes a data gear on which two Contexts conflict, if they do.
func contested(first, then *Context) string {
	for _, a := range then.accesses {
		if mode := first.declared(a.Meta); mode != 0 && (mode | a.Mode).Writes() {
			return a.Meta.String()
		}
	}
	for _, a := range then.accesses[:min(len(then.accesses), fewAccesses)] {
		for _, b := range first.accesses {
			av, bv := a.Meta.view(), b.Meta.view()
			if a.Meta.root() == b.Meta.root() && (a.Mode | b.Mode).Writes() && (av == nil || bv == nil || av.box.overlaps(bv.box)) {
				return a.Meta.String()
			}
		}
	}
	return ""
}

// listQueue lists the gears of s if that is private, and reports whether it is. That takes
// no lock but the scope's own.
func (v *survey) listQueue(s *Scope) bool {
	p := &s.private
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.open.Load() {
		return false
	}
	if v.runner == nil {
		v.look()
	}
	for i, c := range p.queue {
		switch {
		case c.role != gearRole:
		case i == 0:
			v.listGear(c, Ready, nil)
		default:
			ahead := p.queue[i-1]
			v.listGear(c, Waiting, func() Activity { return Activity{For: ahead.String(), Data: contested(ahead, c)} })
		}
	}
	return true
}

// listHandles lists the spawners of s, and its promises if asked.
func (v *survey) listHandles(s *Scope, promises bool) {
	looks := 1
	for h := range s.handles {
		if h.promise == nil {
			v.spawners = withHandle(v.spawners, h.site)
		} else if promises {
			v.promises = withHandle(v.promises, h.promise)
		}
		if looks++; looks > window {
			break
		}
	}
	v.steps += looks
}

func withHandle[T comparable](list []T, one T) []T {
	if len(list) == maxHandles || slices.Contains(list, one) {
		return list
	}
	return append(list, one)
}
