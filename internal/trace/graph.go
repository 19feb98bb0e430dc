package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gogears/gogears/context"
)

// This file finds what each gear followed. A gear is reported before it releases anything,
// so the order of the reports is one in which the program could have run on one core. It
// differs from spawn order just where that is not the meaning: for a reader that was
// spawned before its producer, and among gears that commute.

type gear struct {
	*event
	number  int
	follows []edge

	up       *gear   // its parent
	children []*gear // and continuations
	spawner  int     // how many of those came before the last continuation, with it
	last     int     // the highest number in its family: itself and its descendants

	path    time.Duration // the longest that ends with it
	before  *gear         // on that path
	deepest *gear         // the one in its family with the longest path, once known
}

type edge struct {
	from *gear
	why  reason
	part uint16 // the data, as the follower uses it
}

type reason uint8

const (
	byData  reason = iota
	byOrder        // After
	byFamily
)

// maxSteps bounds time and memory where thousands of readers each meet thousands of tiles.
const maxSteps = 4 << 20

// connector is the state of connect.
type connector struct {
	gears      []*gear
	byID       map[uint64]*gear
	arrays     map[uint64]context.Box // of those that have views
	precedence context.Precedence
	found      []int
	edges      []edge // of the gear in hand
	joined     []int  // by number: the last gear given an edge from it, plus one
	steps      int
}

func (t *Trace) connect() {
	c := &connector{gears: t.gears, byID: make(map[uint64]*gear, len(t.gears)), joined: make([]int, len(t.gears)), arrays: map[uint64]context.Box{}}
	for _, g := range t.gears {
		g.up, c.byID[g.id] = c.byID[g.parent], g
		for _, u := range g.uses() {
			if array := g.part(u.part).array; array != (context.Box{}) {
				c.arrays[u.data] = array
			}
		}
	}
	for _, g := range slices.Backward(t.gears) {
		if g.last = max(g.last, g.number); g.up != nil {
			g.up.last = max(g.up.last, g.last)
		}
	}
	for _, g := range t.gears {
		if c.steps <= maxSteps {
			if c.connect(g); c.steps > maxSteps {
				t.notes = append(t.notes, fmt.Sprintf("There were too many dependencies: those after %s are left out.", timeText(g.end)))
			}
		}
		if g.path = g.length(); g.before != nil {
			g.path += g.before.path
		}
	}
}

// length is what the gear adds to a path.
func (g *gear) length() time.Duration { return (g.end - g.start) / time.Duration(g.together) }

func (c *connector) connect(g *gear) {
	c.edges = c.edges[:0]
	for _, u := range g.uses() {
		c.found = c.precedence.Add(c.found[:0], g.number, u.data, c.boxOf(u.data, g.part(u.part)), u.writes)
		for _, from := range c.found {
			c.add(g, edge{c.gears[from], byData, u.part})
		}
	}
	for _, id := range g.after {
		if from := c.byID[id]; from != nil {
			c.add(g, edge{from: from, why: byOrder})
		}
	}
	for _, e := range c.edges {
		c.join(g, e.from)
	}
	if g.up != nil {
		c.connectInFamily(g, g.up)
	}
	g.follows = slices.Clone(c.edges)
}

func (c *connector) boxOf(data uint64, p part) context.Box {
	if p.array != (context.Box{}) {
		return p.view
	}
	return cmp.Or(c.arrays[data], context.Box{X1: 1, Y1: 1}) // without views, one element stands for all
}

// connectInFamily puts a child after the body that spawned it, and a continuation after the
// children of that too.
func (c *connector) connectInFamily(g, parent *gear) {
	spawner := parent
	if parent.spawner > 0 {
		spawner = parent.children[parent.spawner-1]
	}
	siblings := parent.children[parent.spawner:]
	if !g.continues || len(siblings) == 0 {
		c.add(g, edge{from: spawner, why: byFamily})
	}
	if parent.children = append(parent.children, g); g.continues {
		for _, sibling := range siblings {
			c.join(g, sibling)
		}
		parent.spawner = len(parent.children)
	}
}

// join is for a gear that follows another. The other's outputs commit only when its family has
// ended, and likewise for its ancestors, as far as g is not among their descendants.
func (c *connector) join(g, from *gear) {
	if from.last >= g.number {
		return
	}
	for ; from.up != nil && from.up.last < g.number; c.steps++ {
		from = from.up
	}
	c.add(g, edge{from: from.deepestOfFamily(), why: byFamily})
}

func (g *gear) deepestOfFamily() *gear {
	if g.deepest == nil {
		g.deepest = g
		for _, child := range g.children {
			if d := child.deepestOfFamily(); d.path >= g.deepest.path {
				g.deepest = d
			}
		}
	}
	return g.deepest
}

func (c *connector) add(g *gear, e edge) {
	if c.steps++; e.from.number >= g.number || c.joined[e.from.number] == g.number+1 {
		return
	}
	c.joined[e.from.number], c.edges = g.number+1, append(c.edges, e)
	if g.before == nil || e.from.path > g.before.path {
		g.before = e.from
	}
}

// criticalPath is the series of dependent gears that took longest, the first first.
func (t *Trace) criticalPath() (path []*gear) {
	var last *gear
	for _, g := range t.gears {
		if last == nil || g.path >= last.path {
			last = g
		}
	}
	for ; last != nil; last = last.before {
		path = append(path, last)
	}
	slices.Reverse(path)
	return path
}
