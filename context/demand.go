package context

import (
	"math"
	"sync/atomic"
)

// A device may hold back a gear that it has declared launched, so that one kernel
// does the work of several. This file tells it what that would hold up. The gears
// in question have not ended, so their successors stay still.

// Scope is the scope that the gear was spawned in.
func (c *Context) Scope() *Scope { return c.scope }

// Demanded reports whether anything but a release waits for the gear to end.
func (c *Context) Demanded() bool {
	for e := (*edge)(atomic.LoadPointer(&c.onEnd)); e != nil; e = e.next {
		if e.to.role != releaseRole {
			return true
		}
	}
	return false
}

// Drained reports whether it is no use waiting for more gears of s, given how many
// the device has launched and not ended. A goroutine that waits for the scope spawns
// no more, though some may be on their way.
func (s *Scope) Drained(launched int) bool {
	return s.cancelled() || s.wakeAt.Load() != math.MaxInt64 && s.spawned.Load()-s.settled.Load() <= int64(launched)
}

// Discarded reports whether what writer leaves in m is released, with nothing but
// gears of the group reading it. The writer is one of them.
func Discarded(m *Meta, writer *Context, group []*Context) bool {
	var release *Context
	for e := (*edge)(atomic.LoadPointer(&writer.onEnd)); e != nil; e = e.next {
		if e.to.role == releaseRole && e.to.accesses[0].Meta == m {
			release = e.to
		}
	}
	if release == nil {
		return false
	}
	// The release awaits the writer and each reader since, none of which can have
	// run. While it is being linked, its count is too high.
	var edges int32
	for _, c := range group {
		for e := (*edge)(atomic.LoadPointer(&c.onEnd)); e != nil; e = e.next {
			if e.to == release {
				edges++
			}
		}
	}
	return atomic.LoadInt32(&release.awaited) == edges
}

// Nested reports whether a gear spawned this one.
func (c *Context) Nested() bool { return c.parent != nil }
