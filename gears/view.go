package gears

import (
	"fmt"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// view is what an [Array] has more if it is a part of another.
type view struct {
	meta.View
	bounds meta.Box // of the array or view that it was cut from
}

// Range returns a view of the elements from lo up to hi of an array with one row. See
// [Array.Tile] for what a view is.
func (a *Array[T]) Range(lo, hi int) *Array[T] {
	if box := a.box(); box.Height() > 1 {
		return a.noView("Range is for an array of one row, and %v has %d; use Tile", &a.meta, box.Height())
	}
	if lo < 0 || hi < lo || hi > a.Len() {
		return a.noView("the elements from %d up to %d are not all in %v", lo, hi, &a.meta)
	}
	return a.Tile(lo, 0, hi, a.box().Height())
}

// Tile returns a view of the columns from x0 up to x1, in the rows from y0 up to y1: an
// Array that shares those elements, uncopied. The rows of a three-dimensional array are
// counted through all its planes.
//
// Gears on views that do not overlap run at once. All others keep spawn order, and a
// failure spreads only through the elements that were to be written. A view ends with
// its array, and costs nothing to drop. If the rectangle does not fit, the gears and
// waits that use the view fail with [ErrExtent]. A gear that would write it fails all of a.
func (a *Array[T]) Tile(x0, y0, x1, y1 int) *Array[T] {
	in := a.box()
	if x0 < 0 || x1 < x0 || x1 > in.Width() || y0 < 0 || y1 < y0 || y1 > in.Height() {
		return a.noView("the tile from (%d, %d) up to (%d, %d) does not fit the %dx%d of %v", x0, y0, x1, y1, in.Width(), in.Height(), &a.meta)
	}
	return a.cut(meta.Box{X0: in.X0 + x0, Y0: in.Y0 + y0, X1: in.X0 + x1, Y1: in.Y0 + y1}, in)
}

// Halo returns the view with n more elements on every side, as far as the array that it
// was cut from has them. Compare the two by [Array.Origin].
func (a *Array[T]) Halo(n int) *Array[T] {
	if n < 0 {
		return a.noView("a halo of %d around %v", n, &a.meta)
	}
	if a.view == nil {
		return a
	}
	b, in := a.box(), a.view.bounds
	return a.cut(meta.Box{
		X0: b.X0 - min(n, b.X0-in.X0), Y0: b.Y0 - min(n, b.Y0-in.Y0),
		X1: b.X1 + min(n, in.X1-b.X1), Y1: b.Y1 + min(n, in.Y1-b.Y1),
	}, in)
}

// Origin is where a view starts in the array that it was cut from. It is zero for a
// whole array.
func (a *Array[T]) Origin() Index {
	if a.view == nil {
		return Index{}
	}
	return Index{X: a.box().X0 - a.view.bounds.X0, Y: a.box().Y0 - a.view.bounds.Y0}
}

func (a *Array[T]) box() meta.Box {
	if a.view != nil {
		return a.view.Box()
	}
	return meta.Box{X1: a.shape.X, Y1: a.shape.Y * a.shape.Z}
}

func (a *Array[T]) rowLength() int {
	if a.view != nil {
		return a.view.RowLength()
	}
	return a.shape.X
}

func (a *Array[T]) cut(box, bounds meta.Box) *Array[T] {
	both := new(struct {
		array Array[T]
		view  view
	})
	part := &both.array
	part.shape, part.view = Index{X: box.Width(), Y: box.Height(), Z: 1}, &both.view
	both.view.bounds = bounds
	part.meta.InitView(&both.view.View, &a.meta, box)
	return part
}

func (a *Array[T]) noView(format string, about ...any) *Array[T] {
	cause := a.meta.Ended()
	if cause == nil {
		cause = fmt.Errorf("%w: %s", ErrExtent, fmt.Sprintf(format, about...))
	}
	refused := &Array[T]{misfit: true}
	refused.meta.InitRefusedView(&a.meta, cause)
	return refused
}

// ReadGrid is Read as rows, which works for every tile.
func (a *Array[T]) ReadGrid(c *Context) Grid[T] { return a.grid(c.call().Read(&a.meta)) }

// WriteGrid is Write as rows, which works for every tile.
func (a *Array[T]) WriteGrid(c *Context) Grid[T] { return a.grid(c.call().Write(&a.meta)) }

func (a *Array[T]) grid(first unsafe.Pointer) Grid[T] {
	width, height, stride := a.shape.X, a.shape.Y*a.shape.Z, a.rowLength()
	if a.Len() == 0 {
		return Grid[T]{width: width, height: height}
	}
	return Grid[T]{unsafe.Slice((*T)(first), (height-1)*stride+width), width, height, stride}
}

// Stride is a parameter for foreign GPU code: how many elements apart the rows start, as
// an integer of 32 or 64 bits. For a tile that is known only at the launch.
func (a *Array[T]) Stride() Arg {
	if a.view != nil {
		return a.meta.StrideArg()
	}
	return Arg{Word: uint64(a.shape.X), Scalar: meta.Stride | 8}
}
