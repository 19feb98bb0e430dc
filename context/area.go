package context

import (
	"slices"
	"sort"
)

// An area is a set of bytes in two dimensions: sorted bands of rows, of which none is
// empty and no two that touch are alike.
type area []band

// A band is rows that have the same columns.
type band struct {
	y0, y1  int
	columns regions
}

// from returns the first band that ends after row y starts.
func (a area) from(y int) int { return sort.Search(len(a), func(i int) bool { return a[i].y1 > y }) }

// part makes sure that no band has both row y and the one before.
func (a area) part(y int) area {
	i := a.from(y)
	if i == len(a) || a[i].y0 >= y {
		return a
	}
	lower := band{y, a[i].y1, slices.Clone(a[i].columns)}
	a[i].y1 = y
	return slices.Insert(a, i+1, lower)
}

func (a area) with(b Box) area {
	if _, lacks := a.firstGap(b); !lacks {
		return a
	}
	a = a.part(b.Y0).part(b.Y1)
	first := a.from(b.Y0)
	i := first
	for y := b.Y0; y < b.Y1; y, i = a[i].y1, i+1 {
		if i == len(a) {
			a = a.open(i, y, b.Y1)
		} else if a[i].y0 > y {
			a = a.open(i, y, min(a[i].y0, b.Y1))
		}
		a[i].columns = a[i].columns.with(Region{b.X0, b.X1})
	}
	return a.tidy(first, i)
}

// open inserts an empty band. It takes over the memory of one that tidy has dropped,
// so that a value which moves to and fro allocates nothing.
func (a area) open(i, y0, y1 int) area {
	var spare regions
	if len(a) < cap(a) {
		spare = a[:len(a)+1][len(a)].columns[:0]
	}
	return slices.Insert(a, i, band{y0, y1, spare})
}

func (a area) without(b Box) area {
	if _, has := a.firstPart(b); !has {
		return a
	}
	a = a.part(b.Y0).part(b.Y1)
	first, end := a.from(b.Y0), a.from(b.Y1)
	for i := first; i < end; i++ {
		a[i].columns = a[i].columns.without(Region{b.X0, b.X1})
	}
	return a.tidy(first, end)
}

// tidy restores the invariant after a change to the bands from first up to end.
func (a area) tidy(first, end int) area {
	kept := first
	for i := first; i < len(a); i++ {
		switch {
		case i > end && kept == i:
			return a
		case len(a[i].columns) == 0:
		case kept > 0 && a[kept-1].y1 == a[i].y0 && slices.Equal(a[kept-1].columns, a[i].columns):
			a[kept-1].y1 = a[i].y1
		default:
			a[kept], a[i] = a[i], a[kept]
			kept++
		}
	}
	return a[:kept]
}

// firstGap returns a box of b's bytes that are not in the area, from the first on.
func (a area) firstGap(b Box) (gap Box, found bool) {
	if b.empty() {
		return b, false
	}
	for i := a.from(b.Y0); b.Y0 < b.Y1; i++ {
		if i == len(a) || a[i].y0 > b.Y0 {
			return a.deepen(b, i, false), true
		}
		if columns, lacks := a[i].columns.firstGap(Region{b.X0, b.X1}); lacks {
			b.X0, b.X1 = columns.Lo, columns.Hi
			return a.deepen(b, i, false), true
		}
		b.Y0 = a[i].y1
	}
	return b, false
}

// firstPart returns a box of b's bytes that are in the area, from the first on.
func (a area) firstPart(b Box) (part Box, found bool) {
	for i := a.from(b.Y0); !b.empty() && i < len(a) && a[i].y0 < b.Y1; i++ {
		if columns, has := a[i].columns.firstPart(Region{b.X0, b.X1}); has {
			return a.deepen(Box{columns.Lo, max(b.Y0, a[i].y0), columns.Hi, b.Y1}, i, true), true
		}
	}
	return b, false
}

// deepen cuts b, whose first row is in band i or before it, down to the rows that
// are all inside the area, or all outside.
func (a area) deepen(b Box, i int, inside bool) Box {
	columns, y := Region{b.X0, b.X1}, b.Y0
	for ; i < len(a) && a[i].y0 < b.Y1; y, i = a[i].y1, i+1 {
		if _, lacks := a[i].columns.firstGap(columns); inside && (lacks || a[i].y0 > y) {
			break
		}
		if _, has := a[i].columns.firstPart(columns); !inside && has {
			b.Y1 = a[i].y0
			break
		}
	}
	if inside {
		b.Y1 = min(b.Y1, y)
	}
	return b
}

// withPartOf adds the bytes of b that another area has.
func (a area) withPartOf(other area, b Box) area {
	other.each(b, func(part Box) { a = a.with(part) })
	return a
}

// each calls visit with boxes, some perhaps empty, that make up what the area has of b.
func (a area) each(b Box, visit func(Box)) {
	for _, band := range a[a.from(b.Y0):] {
		if band.y0 >= b.Y1 {
			break
		}
		from, to := band.columns.around(Region{b.X0, b.X1})
		for _, columns := range band.columns[from:to] {
			visit(Box{columns.Lo, band.y0, columns.Hi, band.y1}.within(b))
		}
	}
}
