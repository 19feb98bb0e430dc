package context

import "math/rand/v2"

// An atlas holds values by box, and finds those that overlap a box in about
// logarithmic time. It is a treap in the order of the boxes' first elements, in which
// each plot knows the hull of those under it.
type atlas[T any] struct {
	root *plot[T]
	len  int
}

// A plot is one box of an atlas.
type plot[T any] struct {
	box   Box
	value T

	hull                Box
	priority            uint32
	parent, left, right *plot[T]
}

// add does not look whether the box is there already.
func (a *atlas[T]) add(box Box, value T) *plot[T] { return a.addIn(new(plot[T]), box, value) }

// addIn is add with a plot that is in no atlas.
func (a *atlas[T]) addIn(p *plot[T], box Box, value T) *plot[T] {
	*p = plot[T]{box: box, value: value, priority: rand.Uint32()}
	below, above := a.root.split(box)
	a.root = below.join(p.mend()).join(above)
	a.root.parent = nil
	a.len++
	return p
}

func (a *atlas[T]) remove(p *plot[T]) {
	rest, up := p.left.join(p.right), p.parent
	switch {
	case up == nil:
		if a.root = rest; rest != nil {
			rest.parent = nil
		}
	case up.left == p:
		up.left = rest
	default:
		up.right = rest
	}
	for ; up != nil; up = up.parent {
		up.mend()
	}
	p.parent, p.left, p.right = nil, nil, nil
	a.len--
}

// over appends the plots that overlap the box, in order.
func (a *atlas[T]) over(into []*plot[T], box Box) []*plot[T] { return a.root.over(into, box) }

func (p *plot[T]) over(into []*plot[T], box Box) []*plot[T] {
	for ; p != nil && p.hull.overlaps(box); p = p.right {
		if into = p.left.over(into, box); p.box.overlaps(box) {
			into = append(into, p)
		}
	}
	return into
}

// all appends every plot, even those whose boxes are empty.
func (a *atlas[T]) all(into []*plot[T]) []*plot[T] { return a.root.all(into) }

func (p *plot[T]) all(into []*plot[T]) []*plot[T] {
	for ; p != nil; p = p.right {
		into = append(p.left.all(into), p)
	}
	return into
}

// mend follows a change of p's children.
func (p *plot[T]) mend() *plot[T] {
	p.hull = p.box
	for _, child := range [...]*plot[T]{p.left, p.right} {
		if child != nil {
			p.hull, child.parent = p.hull.hull(child.hull), p
		}
	}
	return p
}

func (p *plot[T]) split(at Box) (below, above *plot[T]) {
	switch {
	case p == nil:
		return nil, nil
	case p.box.before(at):
		p.right, above = p.right.split(at)
		return p.mend(), above
	}
	below, p.left = p.left.split(at)
	return below, p.mend()
}

func (p *plot[T]) join(above *plot[T]) *plot[T] {
	switch {
	case p == nil:
		return above
	case above == nil:
		return p
	case p.priority > above.priority:
		p.right = p.right.join(above)
		return p.mend()
	}
	above.left = p.join(above.left)
	return above.mend()
}
