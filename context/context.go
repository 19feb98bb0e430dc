package context

import (
	"fmt"
	"unsafe"

	"github.com/gogears/gogears/internal/release"
)

// role is what a Context stands for.
type role uint8

const (
	gearRole         role = iota
	continuationRole      // a gear that takes over from its parent
	visitRole             // a read or write from outside
	promiseRole           // the value that a Promise will supply
	releaseRole
	openerRole // the brackets around a gear that commutes
	closerRole
)

// A Context is one spawned gear, from when it is linked until it ends. Reads,
// writes and releases from outside are Contexts too, which gives them their
// place in spawn order.
//
// Contexts are reused. One that was spawned from outside is reused only under
// Graph.linking and never as a child, so the linker can tell by its id whether
// a ref still means it.
type Context struct {
	id      uint64
	awaited int32 // edges not yet released; atomic once an edge is published
	// blockers counts the parked Contexts and unwritten data gears that this
	// one awaits directly. Guarded by Graph.linking, as are mark and causes.
	blockers int32
	mark     uint64 // the last successor linked and its list, to skip repeated edges
	// onEnd and onLaunch are lists of *edge: the successors to release when this
	// Context has ended, and those on its own device, for which its launch is
	// enough. Releasing swaps in closedList.
	onEnd, onLaunch unsafe.Pointer

	scope  *Scope
	parent *Context
	body   Body
	device Device // nil for the CPU

	role     role
	detailed bool
	commutes bool  // it is a gear that may join a group, or a bracket
	roams    bool  // it has a trip; see placement.go
	private  bool  // it had its turn from its scope's queue
	viewed   bool  // it holds a view
	gotos    uint8 // how many continuations led to this one, up to manyGotos
	// pending counts the children that have not ended, or the continuation
	// once that has been let go.
	pending      release.Int32
	continuation *Context

	// doomedBy is the scope, if that was flooded when the gear was linked.
	doomedBy *Scope
	lineage  release.Pointer[lineage]
	refusal  error
	name     string
	accesses []Access
	accessAt map[*Meta]int
	edges    []edge // the nodes that stand in its predecessors' lists
	detail   *detail
	step     *step    // its edges, if it is replayed
	top      *Context // the ancestor spawned from outside; nil if that is this one
	causes   []cause
	visitor  *waiter

	firstAccesses [4]Access
	firstEdges    [4]edge
}

func newContext() *Context {
	c := new(Context)
	c.accesses, c.edges = c.firstAccesses[:0], c.firstEdges[:0]
	return c
}

// clear drops what an ended Context points to. It leaves id, the edge lists,
// device, roams and doomedBy alone: the linker may still read those.
func (c *Context) clear() {
	for i := range c.accesses {
		c.accesses[i].Meta = nil
	}
	c.accesses = c.accesses[:0]
	c.body, c.scope, c.viewed = nil, nil, false
	if c.parent != nil {
		c.parent, c.top = nil, nil
	}
	if c.accessAt != nil || len(c.edges) > fewAccesses {
		c.firstAccesses = [4]Access{}
		c.accesses, c.edges, c.accessAt = c.firstAccesses[:0], c.firstEdges[:0], nil
	}
	if c.lineage.Load() != nil {
		c.lineage.Publish(nil)
	}
	if c.refusal != nil || c.step != nil {
		c.refusal, c.step = nil, nil
	}
	if c.detailed {
		c.detailed = false
		clear(c.detail.args)
		*c.detail = detail{args: c.detail.args[:0], loop: Loop{homes: c.detail.loop.homes[:0]}}
	}
}

// detach drops what leads from an ended Context to others. Spare ones that the collector could
// take would otherwise be kept by those in use, and keep still earlier ones in turn.
func (c *Context) detach() {
	if len(c.edges) > 0 {
		clear(c.edges)
		c.firstEdges = [4]edge{}
	}
	if c.role == visitRole {
		c.visitor = nil
	}
}

// reset readies a new or cleared Context for another spawn.
func (c *Context) reset(id uint64, s *Scope, as role) {
	c.id, c.scope, c.role, c.gotos, c.private = id, s, as, 0, false
	c.onEnd = nil
	if c.doomedBy != nil {
		c.doomedBy = nil
	}
	if c.mayLaunch() {
		c.device, c.roams, c.onLaunch = nil, false, nil
	}
	c.edges = c.edges[:0]
}

// Name is the gear's name.
func (c *Context) Name() string { return c.name }

// Accesses are the data gears that the gear holds, each once.
func (c *Context) Accesses() []Access { return c.accesses }

// Streamed reports whether the gear came through the intake.
func (c *Context) Streamed() bool { return c.parent == nil && c.id > lastPrivateID }

const manyGotos = 16

// Endless reports whether the gear may be one of an endless series, each made
// ready by the last: it came from outside, or is deep in a goto loop. Children
// are not; they are best run depth first.
func (c *Context) Endless() bool { return c.parent == nil || c.gotos == manyGotos }

// Rank is the place in spawn order of the gear, or of its ancestor that was
// spawned from outside.
func (c *Context) Rank() uint64 { return c.root().id }

func (c *Context) root() *Context {
	if c.top != nil {
		return c.top
	}
	return c
}

// holder is the Context whose holdings c's children may use.
func (c *Context) holder() *Context {
	if c.role == continuationRole {
		return c.parent
	}
	return c
}

func (c *Context) String() string {
	switch c.role {
	case visitRole:
		return "the wait for " + c.accesses[0].Meta.String()
	case promiseRole:
		return "the promise of " + c.accesses[0].Meta.String()
	case openerRole, closerRole:
		return "a commuting update of " + c.accesses[0].Meta.String()
	case releaseRole:
		return "the release of " + c.accesses[0].Meta.String()
	default:
		return fmt.Sprintf("gear %q", c.name)
	}
}
