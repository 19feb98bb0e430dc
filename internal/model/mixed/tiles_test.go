package mixed

import (
	"context"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

type rectangle struct{ x, y, width, height int }

func (r rectangle) each(visit func(gears.Index)) {
	for y := range r.height {
		for x := range r.width {
			visit(gears.Index{X: x, Y: y})
		}
	}
}

// A tile is a view, and the same elements of the model.
type tile struct {
	rectangle
	array int
	view  *gears.Array[uint32]
	model gears.Grid[uint32]
}

// A sheet is an array, and the views that are used again and again, so that gears fuse.
type sheet struct {
	values    []uint32 // the model's
	whole     *gears.Array[uint32]
	favourite []tile // the first is the whole
}

// world is the data of a program.
type world struct {
	*rapid.T
	rt            *gears.Runtime
	width, height int
	shapes        []rectangle // of the favourites
	sheets        [3]sheet
	total         *gears.Value[uint32]
	modelTotal    uint32
}

func (w *world) below(n int) int { return rapid.IntRange(0, n-1).Draw(w.T, "") }

func (w *world) rectangle() rectangle {
	width, height := w.width-w.below(w.width), w.height-w.below(w.height)
	x := w.below(w.width - width + 1)
	return rectangle{x &^ (3 * w.below(2)), w.below(w.height - height + 1), width, height}
}

func (w *world) cut(array int, r rectangle) tile {
	s := &w.sheets[array]
	return tile{r, array, s.whole.Tile(r.x, r.y, r.x+r.width, r.y+r.height), gears.GridOf(s.values[r.y*w.width+r.x:], r.width, r.height, w.width)}
}

// renew puts a new array in a sheet's place.
func (w *world) renew(array int) {
	s := &w.sheets[array]
	*s = sheet{values: make([]uint32, w.width*w.height), whole: gears.NewArray[uint32](w.rt, w.width, w.height)}
	if w.below(2) == 0 {
		for i := range s.values {
			s.values[i] = uint32(i + array)
		}
		s.whole = gears.FromSlice(w.rt, slices.Clone(s.values), w.width, w.height)
	}
	for _, r := range w.shapes {
		s.favourite = append(s.favourite, w.cut(array, r))
	}
	s.favourite[0].view = s.whole
}

func (w *world) pick() tile {
	array := w.below(len(w.sheets))
	if i := w.below(len(w.shapes) + 1); i < len(w.shapes) {
		return w.sheets[array].favourite[i]
	}
	return w.cut(array, w.rectangle())
}

// alike picks a tile of the same size in another array.
func (w *world) alike(t tile) tile {
	array := (t.array + 1 + w.below(len(w.sheets)-1)) % len(w.sheets)
	if i := slices.Index(w.shapes, t.rectangle); i >= 0 && w.below(4) < 3 {
		return w.sheets[array].favourite[i]
	}
	return w.cut(array, rectangle{w.below(w.width - t.width + 1), w.below(w.height - t.height + 1), t.width, t.height})
}

// compare reads a tile by Get or Take.
func (t tile) compare(ctx context.Context, read func(context.Context) ([]uint32, error)) error {
	got, err := read(ctx)
	var want []uint32
	t.each(func(i gears.Index) { want = append(want, t.model.At(i.X, i.Y)) })
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%+v of array %d is %v, want %v", t.rectangle, t.array, got, want)
	}
	return err
}
