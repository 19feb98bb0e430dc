package context

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// A survey finds out which linked Contexts are unfinished, and which of them some chosen
// ones wait for. findings.go makes a [Snapshot] of that.
//
// It holds Graph.linking, so no Context that was spawned from outside is added or reused.
// They do end without that lock, and are then cleared. So a survey first sets surveyor.on
// and then reads a Context's list of edges, while a worker swaps that list and then looks at
// surveyor.on: either the survey leaves the Context alone, or the worker waits for it.
type survey struct {
	graph  *Graph
	runner *Runner
	nodes  []node
	arcs   []arc
	sights []sight
	// steps is the work done. Past maxSteps the survey is partial, and follows no more edges.
	steps   int
	partial bool
	findings
}

// maxSteps is a millisecond or two of work, and covers a full window of gears with three edges each.
const maxSteps = 8 * window

// A node's place in the survey, from 1, is in Context.mark, which the linker needs only
// while it links one Context.
type node struct {
	c      *Context
	in     int32 // the place of its last arc, from 1
	wanted bool  // it is chosen, or one that is waits for it
}

// An arc is an edge that has not been released, seen from its far end.
type arc struct{ from, next int32 }

type surveyor struct {
	on     atomic.Bool
	freeze sync.Mutex // held while on is set
	_      cacheLine
	turn   sync.Mutex   // taken before Graph.linking
	paidAt atomic.Int64 // see timeout.go
	survey survey       // for its memory
}

// giveWay is called between swapping a Context's list and changing what a survey reads.
func (sv *surveyor) giveWay() {
	if sv.on.Load() {
		sv.await()
	}
}

func (sv *surveyor) await() {
	sv.freeze.Lock()
	defer sv.freeze.Unlock()
}

// beginSurvey takes express runs, waves and the intake into the graph. The caller holds
// surveyor.turn.
func (g *Graph) beginSurvey(r *Runner) *survey {
	sv := &g.surveyor
	g.lockLinked(r)
	sv.freeze.Lock()
	sv.on.Store(true)
	v := &sv.survey
	v.graph, v.runner = g, r
	v.look()
	if e := &g.express; e.lent != nil && e.revoked.unfinished() {
		v.sights = append(v.sights, sight{name: e.revoked.c.name, rank: e.revoked.id})
	}
	return v
}

func (v *survey) end() {
	g, r := v.graph, v.runner
	for _, n := range v.nodes {
		n.c.mark = 0
	}
	clear(v.nodes)
	*v = survey{nodes: v.nodes[:0], arcs: v.arcs[:0]}
	g.surveyor.on.Store(false)
	g.surveyor.freeze.Unlock()
	g.endLinking(r)
}

// look notes the bodies that workers are in. An express run wears no badge.
func (v *survey) look() {
	for _, r := range v.graph.workers {
		if s, ok := r.badge.read(); ok {
			v.sights = append(v.sights, s)
		}
	}
}

func (v *survey) node(c *Context) *node {
	if c.mark == 0 || c.mark > uint64(len(v.nodes)) || v.nodes[c.mark-1].c != c {
		return nil
	}
	return &v.nodes[c.mark-1]
}

// add reports whether the Context is unfinished, and so has a node.
func (v *survey) add(r ref) bool {
	if v.steps++; r.c != nil && r.c.id == r.id && v.node(r.c) != nil {
		return true
	}
	if !r.unfinished() {
		return false
	}
	v.nodes = append(v.nodes, node{c: r.c})
	r.c.mark = uint64(len(v.nodes))
	return true
}

// gather finds the Contexts and their edges. With more than it has steps for, it is sure to
// find those that run, the visit, and some that are near those or the promises of s. If it is
// thorough it also finds all that a device has, however long that takes.
func (v *survey) gather(s *Scope, visit *Context, thorough bool) {
	v.addLeads(s, visit)
	followed := v.spread(0, maxSteps/32)
	all := &v.graph.recent
	for i := range all.ring {
		v.add(*all.slot(v.graph.outlet.linked + 1 + uint64(i))) // the oldest first
	}
	for id, c := range all.old {
		if r := (ref{c, id}); v.steps < maxSteps/4 || thorough && c.id == id && c.blockers == 0 && v.onDevice(r) {
			v.add(r)
		} else if v.partial = true; !thorough {
			break
		}
	}
	v.partial = v.spread(followed, maxSteps) < len(v.nodes) || v.steps > maxSteps || v.partial
}

func (v *survey) addLeads(s *Scope, visit *Context) {
	if visit != nil {
		v.add(visit.ref())
	}
	for _, seen := range v.sights {
		v.add(v.graph.recent.find(seen.rank))
	}
	enough := v.steps + maxHandles
	for h := range s.handles {
		if v.steps++; h.promise != nil {
			v.add(h.promise.ref())
		}
		if v.steps > enough {
			break
		}
	}
	for c := range s.parked {
		if v.add(c.ref()); v.steps > enough+maxWaiting {
			break
		}
	}
}

// spread follows nodes from one on, until it has taken so many steps. It returns the next.
func (v *survey) spread(from, steps int) int {
	for ; from < len(v.nodes) && v.steps < steps; from++ {
		v.follow(v.nodes[from].c)
	}
	return from
}

func (v *survey) onDevice(r ref) bool { return r.unfinished() && v.deviceOf(r.c) != nil }

func (v *survey) deviceOf(c *Context) Device {
	if c.roams {
		v.graph.placer.mu.Lock()
		defer v.graph.placer.mu.Unlock()
	}
	return c.device
}

// follow notes c's edges to its successors, and its early reads, which are no edges yet.
func (v *survey) follow(c *Context) {
	for _, list := range [...]*unsafe.Pointer{&c.onEnd, &c.onLaunch} {
		for e := (*edge)(atomic.LoadPointer(list)); e != nil && e.to != nil && v.steps <= maxSteps; e = e.next {
			v.connect(c.ref(), e.to)
		}
	}
	for _, why := range c.causes[:min(len(c.causes), fewAccesses)] {
		if why.from.c != nil {
			v.add(why.from)
		} else if o := c.earlyOrder(why); o != nil && !o.unwritten {
			v.connect(o.writer, c)
		}
	}
}

// earlyOrder returns the order of the data gear if the cause is an early read that still stands.
func (c *Context) earlyOrder(why cause) *order {
	if why.from.c != nil {
		return nil
	}
	o := why.data.outerOrder()
	if _, waits := o.early[c]; !waits {
		return nil
	}
	return o
}

func (v *survey) connect(from ref, to *Context) {
	if v.add(from) && v.add(to.ref()) {
		n := v.node(to)
		v.arcs = append(v.arcs, arc{int32(from.c.mark), n.in})
		n.in = int32(len(v.arcs))
	}
}

// predecessors yields those that n waits for directly.
func (v *survey) predecessors(n *node) func(yield func(*node) bool) {
	return func(yield func(*node) bool) {
		for at := n.in; at != 0 && yield(&v.nodes[v.arcs[at-1].from-1]); {
			at = v.arcs[at-1].next
		}
	}
}

// trace marks the chosen Contexts and all that they wait for.
func (v *survey) trace(chosen func(*Context) bool) {
	var todo []*node
	for i := range v.nodes {
		if n := &v.nodes[i]; !n.wanted && chosen(n.c) {
			n.wanted, todo = true, append(todo, n)
		}
		for len(todo) > 0 {
			n := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			for p := range v.predecessors(n) {
				if !p.wanted {
					p.wanted, todo = true, append(todo, p)
				}
			}
		}
	}
}
