package context

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"unsafe"
)

// A claim is a data gear's ownership of a wrapped slice. The claims of all
// runtimes never overlap, so they form a search tree by address (a treap).
type claim struct {
	start       unsafe.Pointer // keeps the addresses from being reused
	bytes       uintptr
	priority    uint32
	left, right *claim
}

var claims struct {
	sync.Mutex
	root *claim
}

func (c *claim) before(d *claim) bool { return uintptr(c.start)+c.bytes <= uintptr(d.start) }

// claim takes the slice that m wraps, in the given call if there is one.
func (m *Meta) claim(call *Call) error {
	c := &claim{start: m.host, bytes: uintptr(m.Bytes()), priority: rand.Uint32()}
	if call != nil && call.lent(c) || !c.take() {
		return fmt.Errorf("%w: another data gear owns part of the slice; Take that one first, or wrap a copy", ErrOverlap)
	}
	r := m.reside()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.list(m); err != nil {
		c.drop()
		return err
	}
	r.claim = c
	return nil
}

// lent reports whether c overlaps memory that the body can reach. That covers
// the arrays that the runtime allocated, which have no claim.
func (call *Call) lent(c *claim) bool {
	overlaps := func(m *Meta) bool {
		if m = m.root(); !m.hasHost() || m.Bytes() == 0 {
			return false
		}
		held := claim{start: m.host, bytes: uintptr(m.Bytes())}
		return !held.before(c) && !c.before(&held)
	}
	return slices.ContainsFunc(call.gear.accesses, func(a Access) bool { return overlaps(a.Meta) }) ||
		slices.ContainsFunc(call.runner.left.allocated, overlaps)
}

func (c *claim) take() bool {
	claims.Lock()
	defer claims.Unlock()
	for at := claims.root; at != nil; {
		switch {
		case c.before(at):
			at = at.left
		case at.before(c):
			at = at.right
		default:
			return false
		}
	}
	below, above := claims.root.split(c)
	claims.root = joinClaims(joinClaims(below, c), above)
	return true
}

func (c *claim) drop() {
	claims.Lock()
	defer claims.Unlock()
	below, above := claims.root.split(c)
	claims.root = joinClaims(below, above)
}

// split divides the tree under c into the claims below and above pivot,
// leaving pivot itself out.
func (c *claim) split(pivot *claim) (below, above *claim) {
	switch {
	case c == nil:
		return nil, nil
	case c == pivot:
		return c.left, c.right
	case c.before(pivot):
		c.right, above = c.right.split(pivot)
		return c, above
	}
	below, c.left = c.left.split(pivot)
	return below, c
}

func joinClaims(below, above *claim) *claim {
	switch {
	case below == nil:
		return above
	case above == nil:
		return below
	case below.priority > above.priority:
		below.right = joinClaims(below.right, above)
		return below
	}
	above.left = joinClaims(below, above.left)
	return above
}
