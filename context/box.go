package context

import "iter"

// A Box is a rectangle of an array: the columns from X0 up to X1 of the rows from
// Y0 up to Y1. Columns are elements, except in coherence, where they are bytes.
type Box struct{ X0, Y0, X1, Y1 int }

// Width is the number of columns.
func (b Box) Width() int { return b.X1 - b.X0 }

// Height is the number of rows.
func (b Box) Height() int { return b.Y1 - b.Y0 }

func (b Box) empty() bool { return b.X0 >= b.X1 || b.Y0 >= b.Y1 }

func (b Box) size() int {
	if b.empty() {
		return 0
	}
	return b.Width() * b.Height()
}

// within returns the part of b that is in c. That may have negative sides if it is empty.
func (b Box) within(c Box) Box {
	return Box{max(b.X0, c.X0), max(b.Y0, c.Y0), min(b.X1, c.X1), min(b.Y1, c.Y1)}
}

func (b Box) overlaps(c Box) bool { return !b.within(c).empty() }

func (b Box) contains(c Box) bool { return b.within(c) == c }

func (b Box) hull(c Box) Box {
	return Box{min(b.X0, c.X0), min(b.Y0, c.Y0), max(b.X1, c.X1), max(b.Y1, c.Y1)}
}

// before orders boxes by their first elements.
func (b Box) before(c Box) bool { return b.Y0 < c.Y0 || b.Y0 == c.Y0 && b.X0 < c.X0 }

// around yields what is left of b without c, which overlaps it.
func (b Box) around(c Box) iter.Seq[Box] {
	c = c.within(b)
	return nonEmpty(Box{b.X0, b.Y0, b.X1, c.Y0}, Box{b.X0, c.Y0, c.X0, c.Y1}, Box{c.X1, c.Y0, b.X1, c.Y1}, Box{b.X0, c.Y1, b.X1, b.Y1})
}

func nonEmpty(boxes ...Box) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		for _, b := range boxes {
			if !b.empty() && !yield(b) {
				return
			}
		}
	}
}

// cut returns the columns of the region, counted row after row from b's first: the
// end of one row, whole rows, and the start of another. Any of them may be empty.
func (b Box) cut(r Region) [3]Box {
	if r.Lo >= r.Hi {
		return [3]Box{}
	}
	w := b.Width()
	x0, y0, x1, y1 := b.X0+r.Lo%w, b.Y0+r.Lo/w, b.X0+r.Hi%w, b.Y0+r.Hi/w
	switch {
	case y0 == y1:
		return [3]Box{{x0, y0, x1, y0 + 1}}
	case x0 == b.X0:
		return [3]Box{{b.X0, y0, b.X1, y1}, {b.X0, y1, x1, y1 + 1}}
	}
	return [3]Box{{x0, y0, b.X1, y0 + 1}, {b.X0, y0 + 1, b.X1, y1}, {b.X0, y1, x1, y1 + 1}}
}
