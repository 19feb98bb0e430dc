package context

import (
	"fmt"
	"slices"
)

// A Body is the CPU code of a gear.
type Body func(*Call) error

// A Kernel is the GPU code of a gear. The device worker knows its real type.
type Kernel interface {
	// Prepare is called at spawn, and reports why the kernel cannot take these
	// arguments. It may refine their modes. The extent is nil if counts give it.
	Prepare(extent *Index, args []Arg) error
	// NeedsIterator reports whether a gear without one is surely a mistake.
	NeedsIterator() bool
	// Admit is called when the gear is about to run, on any kind of worker.
	Admit(extent Index, args []Arg) error
	// Footprints are nil unless it is an index kernel in Go.
	Footprints() []Footprint
	// Unaligned returns the kernel for data that is not at a multiple of [Alignment].
	Unaligned() Kernel
}

// Pin restricts a gear to a kind of worker.
type Pin uint8

// The pins.
const (
	Anywhere Pin = iota
	OnCPU
	OnGPU

	// toward plus a Place is no restriction, but a choice that has been made already.
	toward Pin = 128
)

// Code is all of a gear but its arguments. Spawning copies it.
type Code struct {
	Name     string
	Body     Body
	Kernel   Kernel
	Extent   Index
	Iterated bool
	Pin      Pin
	Rare     *Rare
}

// Rare holds what few gears have, so that the others stay small. It is
// immutable once a Code points to it.
type Rare struct {
	Counts []*Meta // ints that give the extent, x first
	After  []Task
	Err    error // a mistake made while building the gear

	Reduction *Reduction
	Commutes  []*Meta // each once
	hint      bool    // nobody is told if it fails
}

// A Task names one spawn. The zero Task names none.
type Task struct {
	graph   *Graph
	private *Scope // the scope, if that was private
	parent  uint64 // the id of the gear that spawned it; 0 from outside
	id      uint64
}

// plain reports whether a name, a body and accesses are the whole gear.
func (code *Code) plain() bool {
	return code.Kernel == nil && code.Rare == nil && !code.Iterated && code.Pin != OnGPU && code.Body != nil
}

// detail is the part of a Context that a plain gear lacks.
type detail struct {
	kernel   Kernel
	args     []Arg
	counts   []*Meta
	pin      Pin
	iterated bool
	hint     bool
	loop     Loop
	turns    turns
	trip     trip
	progress progress
}

// fill makes c an instance of the gear. One that cannot run is still linked,
// with a refusal, so that its outputs fail at its place in the order.
func (c *Context) fill(g Gear) {
	c.name, c.body = g.code.Name, g.code.Body
	args := g.args
	if !g.code.plain() {
		if err := c.fillDetail(g); err != nil {
			c.refuse(err)
		}
		args = c.detail.args
		for _, m := range c.detail.counts {
			c.hold(m, counted)
		}
	}
	for i := range args {
		if a := &args[i]; a.IsData() {
			c.hold(a.Meta, a.Mode)
			if a.Scalar == Viewed || c.detailed && (a.Meta.IsView() || a.Meta.cutFrom() != nil) {
				c.viewed = true
			}
		}
	}
	if c.viewed {
		c.holdAroundMisfits()
		c.checkViews()
	}
}

func (c *Context) fillDetail(g Gear) error {
	if c.detail == nil {
		c.detail = new(detail)
	}
	c.detailed = true
	d, code := c.detail, g.code
	d.kernel, d.pin, d.iterated = code.Kernel, code.Pin, code.Iterated
	d.args = append(d.args[:0], g.args...)
	unifyViews(d.args)
	d.loop.extent = Index{1, 1, 1}
	if code.Iterated {
		d.loop.extent = code.Extent
	}
	if rare := code.Rare; rare != nil {
		if d.counts, d.hint = rare.Counts, rare.hint; rare.Err != nil {
			return rare.Err
		}
	}
	return c.place(code)
}

// place decides where c may run. The checks do not depend on there being a GPU,
// so that a mistake shows on every machine.
func (c *Context) place(code *Code) error {
	d := c.detail
	switch {
	case d.kernel == nil && d.pin == OnGPU:
		return fmt.Errorf("%w: it is pinned to the GPU but has no GPU body", ErrInvalid)
	case c.body == nil && (d.kernel == nil || d.pin == OnCPU):
		return fmt.Errorf("%w: it has no CPU body to run", ErrInvalid)
	case d.kernel == nil:
		return nil
	}
	extent := &d.loop.extent
	if len(d.counts) > 0 {
		extent = nil
	}
	if err := d.kernel.Prepare(extent, d.args); err != nil {
		return err
	}
	if slices.ContainsFunc(d.args, misaligned) {
		d.kernel = d.kernel.Unaligned()
	}
	if !d.iterated && d.kernel.NeedsIterator() {
		return fmt.Errorf("%w: a kernel in Go needs an extent; add Iterate, even for one index", ErrInvalid)
	}
	if d.pin == OnCPU {
		return nil
	}
	for i, arg := range d.args {
		if m := arg.Meta; m != nil && m.elem != nil && holdsPointers(m.elem) {
			return fmt.Errorf("%w: argument %d is %v; use a type without pointers, slices, strings or maps, or pin the gear to the CPU", ErrPointers, i+1, m)
		}
	}
	return c.assign(code)
}

// refuse marks c to fail without running.
func (c *Context) refuse(cause error) {
	if c.refusal == nil {
		c.refusal, c.device, c.roams = cause, nil, false
	}
}

// CanRunOnCPU reports whether a gear with a kernel may do without it.
func (c *Context) CanRunOnCPU() bool { return c.body != nil && c.detail.pin != OnGPU }

// Kernel is the gear's GPU code.
func (c *Context) Kernel() Kernel { return c.detail.kernel }

// Args are the arguments, in order, of a gear that has a kernel.
func (c *Context) Args() []Arg { return c.detail.args }
