package context

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// A Chain is an admitted gear and those of its successors that may run along
// with it, a range of indices at a time. CPU workers fuse a chain, and a device
// streams one.
//
// It is found by looking at edges, and changes none. A follower awaits nothing
// but earlier members, so it stays still until they end. Then it becomes ready
// and is admitted like any gear, only with its work already done.
type Chain struct {
	Gears []*Context // in an order that respects their edges

	scanned    [MaxChain][2]*edge // the newest edge seen in each member's lists
	candidates []candidate
	closed     bool
}

// A candidate is a successor of the chain, and its edges from there.
type candidate struct {
	c       *Context
	edges   int32
	settled bool // it has joined, or never will
}

const (
	// MaxChain is the most gears in a chain. It bounds how long the first is
	// kept from ending.
	MaxChain      = 32
	maxCandidates = 4 * MaxChain
)

// Begin starts a chain at c, and reports whether any gear could follow it.
func (ch *Chain) Begin(c *Context) bool {
	if c.Footprints() == nil || c.detail.loop.Points == 0 {
		return false
	}
	ch.Gears, ch.closed = append(ch.Gears[:0], c), false
	return true
}

// End lets go of the members.
func (ch *Chain) End() {
	clear(ch.scanned[:len(ch.Gears)])
	clear(ch.Gears)
	clear(ch.candidates)
	ch.Gears, ch.candidates = ch.Gears[:0], ch.candidates[:0]
}

// Grow adds the followers that have been linked so far and that accept agrees
// to. It reports whether more are worth waiting for.
func (ch *Chain) Grow(accept func(*Context) bool) (open bool) {
	for i := range ch.Gears {
		ch.scan(i)
	}
	for !ch.closed && len(ch.Gears) < MaxChain {
		next := ch.earliestFree()
		if next == nil {
			return len(ch.candidates) == len(ch.Gears)-1 && !ch.Gears[0].scope.awaited()
		}
		next.settled = true
		if c := next.c; ch.fits(c) && accept(c) {
			c.follow(ch.Gears[0])
			ch.Gears = append(ch.Gears, c)
			ch.scan(len(ch.Gears) - 1)
		}
	}
	return false
}

// scan counts the edges that member i has gained.
func (ch *Chain) scan(i int) {
	c := ch.Gears[i]
	for l, list := range [...]*unsafe.Pointer{&c.onEnd, &c.onLaunch} {
		newest := (*edge)(atomic.LoadPointer(list))
		for e := newest; e != ch.scanned[i][l] && !ch.closed; e = e.next {
			ch.count(e.to)
		}
		ch.scanned[i][l] = newest
	}
}

func (ch *Chain) count(c *Context) {
	if at := slices.IndexFunc(ch.candidates, func(k candidate) bool { return k.c == c }); at >= 0 {
		ch.candidates[at].edges++
		return
	}
	ch.candidates = append(ch.candidates, candidate{c: c, edges: 1})
	// A goroutine that waits for a member's result should not wait for more.
	ch.closed = len(ch.candidates) == maxCandidates || c.role == visitRole && !c.accesses[0].Mode.Writes()
}

// earliestFree returns a candidate that awaits nothing outside the chain.
func (ch *Chain) earliestFree() (earliest *candidate) {
	for i := range ch.candidates {
		k := &ch.candidates[i]
		if !k.settled && atomic.LoadInt32(&k.c.awaited) == k.edges && (earliest == nil || k.c.id < earliest.c.id) {
			earliest = k
		}
	}
	return earliest
}

func (ch *Chain) fits(c *Context) bool {
	first := ch.Gears[0]
	if c.role != gearRole || c.scope != first.scope || !c.mayFollow(first) || c.refusal != nil || c.doomedBy != nil || c.commutes ||
		c.Footprints() == nil || len(c.detail.counts) > 0 {
		return false
	}
	return !slices.ContainsFunc(ch.Gears, func(member *Context) bool { return !fusable(member, c) }) && c.size() == nil
}

// Needs has a bit for each member whose output c, as member i, takes as an input.
func (ch *Chain) Needs(c *Context, i int) (members uint32) {
	for _, a := range c.accesses {
		if writer := ch.lastWriter(a.Meta, i); writer >= 0 && a.Mode.needsValue() {
			members |= 1 << writer
		}
	}
	return members
}

// data yields the first access to each data gear that the members' kernels use.
func (ch *Chain) data(yield func(Access) bool) {
	for i, c := range ch.Gears {
		for _, a := range c.accesses {
			uses := func(member *Context) bool { return member.declared(a.Meta)&InOut != 0 }
			if a.OnDevice() && !slices.ContainsFunc(ch.Gears[:i], uses) && !yield(a) {
				return
			}
		}
	}
}

// lastWriter returns the last of the first n members that writes m, or -1.
func (ch *Chain) lastWriter(m *Meta, n int) int {
	for n--; n >= 0 && !ch.Gears[n].declared(m).Writes(); {
		n--
	}
	return n
}

// runAhead leaves a member nothing to do in its turn but to end.
func (c *Context) runAhead() {
	loop := &c.detail.loop
	loop.ahead = true
}

// RanAhead is for a gear that has just been admitted. It reports whether its work
// was done with a chain, and if so how that failed, or else makes its outputs good:
// an earlier member may have failed them since.
func (c *Context) RanAhead() (ran bool, f *Failure) {
	loop := &c.detail.loop
	for _, a := range c.accesses {
		if loop.ahead && loop.failure == nil && a.Mode.Writes() {
			a.Meta.revive()
		}
	}
	return loop.ahead, loop.failure
}

// awaited reports whether a goroutine waits for something in s.
func (s *Scope) awaited() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiters) > 0
}
