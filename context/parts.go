package context

import (
	"cmp"
	"fmt"
	"slices"
)

// parts is what an [order] remembers of the accesses to views since the last write of
// the whole: the same as for a data gear, but for each box.
//
// An access looks at all the boxes that overlap its own. It skips what came before its
// own box's last writer, which has waited for that already. So a box that is only
// ever read, such as a halo, gives each writer an edge from its new readers alone.
//
// A device orders its launches by Meta. So a launch releases only the successors that
// come through the same one, and all others wait for the end.
type parts struct {
	atlas   atlas[part]
	clock   uint64
	sweepAt int
	found   []*plot[part]
	// mixed says that the order's own writer or readers may have come through views.
	mixed bool
}

type part struct {
	writer  claimant
	readers []claimant // by time
	group   *group     // the latest
}

type claimant struct {
	ref
	time    uint64
	through *Meta
}

// divided comes first in [linker.access] if the gear or the array has views. It
// returns what has still to be ordered as an access to the whole, if anything.
func (l *linker) divided(c *Context, a Access, o *order) Access {
	v := a.Meta.view()
	if v != nil && o.parts == nil {
		o.parts = new(parts)
	}
	switch {
	case o.parts == nil:
		return a
	case v == nil:
		return l.whole(c, a, o)
	case o.unwritten:
		o.parts.mixed = true
		return c.ofEmpty(a, o)
	}
	l.part(c, a, v, o)
	return Access{}
}

// ofEmpty returns the access to an empty array that one to its view counts as. The
// array has one first writer, and all that read it earlier wait for that alone.
func (c *Context) ofEmpty(a Access, o *order) Access {
	v := a.Meta.view()
	written := c.writerOf(v.root)
	if written == nil {
		return a
	}
	if len(o.early) > 0 && written.Meta.len < v.root.len && c.role != visitRole {
		// The gear stays with its device, since it may have edges that count on that.
		c.refusal = cmp.Or(c.refusal, fmt.Errorf("%w: consumers wait for all of %v, and its first writer has only a part; "+
			"spawn them later, or have one gear hold the array and its children write the parts", ErrInvalid, v.root))
		written.Meta = v.root
	}
	return Access{a.Meta, InOut}
}

// writerOf returns an access by which c writes some of an array, or nil.
func (c *Context) writerOf(root *Meta) *Access {
	for i := range c.accesses {
		if a := &c.accesses[i]; a.Mode.Writes() && a.Meta.root() == root {
			return a
		}
	}
	return nil
}

// whole orders an access to all of the array after those to its parts.
func (l *linker) whole(c *Context, a Access, o *order) Access {
	ps := o.parts
	ps.sweep()
	for _, p := range ps.found {
		l.afterPart(c, a, &p.value, 0)
	}
	// A visit may yet be abandoned, and a gear that commutes leaves no mark of its own.
	if a.Mode.Writes() && c.role != visitRole && !c.commutes && !o.unwritten || ps.atlas.len == 0 && !ps.mixed {
		o.parts = nil
	}
	if ps.mixed {
		return a.atEnd()
	}
	return a
}

// atEnd returns the access as one whose edges wait for the end of a predecessor.
func (a Access) atEnd() Access { return Access{a.Meta, a.Mode | counted} }

func (l *linker) part(c *Context, a Access, v *View, o *order) {
	ps := o.parts
	o.group = nil // no gear can join it past this one
	if ps.atlas.len >= ps.sweepAt {
		ps.sweep()
	}
	ps.adoptReaders(o, v)
	l.after(c, o.writer, a.atEnd())
	own := ps.at(v.box)
	if c.commutes && l.commuteOnPart(c, a.Meta, &own.value, ps.found) {
		return
	}
	for _, p := range ps.found {
		l.afterPart(c, a, &p.value, own.value.writer.time)
	}
	ps.clock++
	claim := claimant{c.ref(), ps.clock, a.Meta}
	if !a.Mode.Writes() || v.box.empty() {
		own.value.addReader(claim)
		return
	}
	for _, p := range ps.found {
		if p != own && v.box.contains(p.box) {
			ps.atlas.remove(p)
		}
	}
	clear(own.value.readers)
	own.value.writer, own.value.readers = claim, own.value.readers[:0]
}

// adoptReaders gives the latest readers of the whole array a time.
func (ps *parts) adoptReaders(o *order, v *View) {
	if len(o.readers) == 0 {
		return
	}
	whole, claim := &ps.at(v.frame).value, claimant{through: v.root}
	if ps.mixed {
		claim.through = nil
	}
	ps.clock++
	for _, reader := range o.readers {
		claim.ref, claim.time = reader, ps.clock
		whole.addReader(claim)
	}
	o.readers = o.readers[:0]
}

// at returns the plot of the box, and leaves in found those that overlap it.
func (ps *parts) at(box Box) *plot[part] {
	ps.found = ps.atlas.over(ps.found[:0], box)
	if i := slices.IndexFunc(ps.found, func(p *plot[part]) bool { return p.box == box }); i >= 0 {
		return ps.found[i]
	}
	return ps.atlas.add(box, part{})
}

// afterPart orders c after the claimants that it conflicts with, from the time on.
func (l *linker) afterPart(c *Context, a Access, p *part, time uint64) {
	follow := func(earlier claimant) {
		if earlier.through == a.Meta {
			l.after(c, earlier.ref, a)
		} else {
			l.after(c, earlier.ref, a.atEnd())
		}
	}
	if p.writer.time >= time {
		follow(p.writer)
	}
	for i := len(p.readers) - 1; a.Mode.Writes() && i >= 0 && p.readers[i].time > time; i-- {
		follow(p.readers[i])
	}
}

func (p *part) addReader(reader claimant) {
	if len(p.readers) == cap(p.readers) && len(p.readers) >= 8 {
		p.readers = slices.DeleteFunc(p.readers, func(r claimant) bool { return !r.unfinished() })
		p.readers = slices.Grow(p.readers, len(p.readers))
	}
	p.readers = append(p.readers, reader)
}

// sweep forgets the boxes that no unfinished gear uses, and leaves the rest in found.
func (ps *parts) sweep() {
	ps.found = slices.DeleteFunc(ps.atlas.all(ps.found[:0]), func(p *plot[part]) bool {
		if p.value.writer.unfinished() || slices.ContainsFunc(p.value.readers, claimant.unfinished) {
			return false
		}
		ps.atlas.remove(p)
		return true
	})
	const least = 256 // boxes that a program comes back to are worth keeping
	ps.sweepAt = max(2*ps.atlas.len, least)
}

// beingWritten reports whether any part of the data gear has an unfinished writer.
func (o *order) beingWritten() bool {
	if o.parts == nil || o.writer.unfinished() {
		return o.writer.unfinished()
	}
	o.parts.sweep()
	return slices.ContainsFunc(o.parts.found, func(p *plot[part]) bool { return p.value.writer.unfinished() })
}
