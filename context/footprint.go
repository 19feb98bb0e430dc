package context

// A Footprint is what the compiler proved of a Go kernel's use of a data gear.
type Footprint struct {
	Name string
	Arg  int // its position; the Rank arguments after it are its sides
	Rank int // 0 for a single value

	Writes bool
	// OwnIndex: each index touches only the element that has its coordinates.
	OwnIndex bool
	// Overwrites: nothing is read, and each index writes all of its own element.
	Overwrites bool
}

// Private reports whether no two indices of the extent touch the same element.
func (f Footprint) Private(extent Index) bool {
	return f.OwnIndex && (f.Rank > 1 || extent.Y <= 1) && (f.Rank > 2 || extent.Z <= 1)
}

// Clashes reports whether f and g, given the same data gear, let one index of
// the extent use an element that another index writes.
func (f Footprint) Clashes(g Footprint, extent Index) bool {
	return (f.Writes || g.Writes) && (f.Rank != g.Rank || !f.Private(extent) || !g.Private(extent))
}

// Footprints are those of a gear whose code is an index kernel in Go, and nil
// for any other gear.
func (c *Context) Footprints() []Footprint {
	if !c.detailed || c.detail.kernel == nil {
		return nil
	}
	return c.detail.kernel.Footprints()
}

// fusable reports whether running a and then b at each index, with the indices in
// any order, gives what running all of a and then all of b does. A gear whose
// extent comes from counts must have been admitted.
func fusable(a, b *Context) bool {
	first, second := a.Footprints(), b.Footprints()
	if first == nil || second == nil || a.Extent() != b.Extent() {
		return false
	}
	extent := a.Extent()
	if (a.viewed || b.viewed) && a.crosses(b) {
		return false
	}
	if extent == (Index{1, 1, 1}) {
		return true
	}
	for _, f := range first {
		for _, g := range second {
			if a.Args()[f.Arg].Meta == b.Args()[g.Arg].Meta && f.Clashes(g, extent) {
				return false
			}
		}
	}
	return true
}
