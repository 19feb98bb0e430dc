package context

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const side = 8

var anyBox = rapid.Custom(func(t *rapid.T) Box {
	x, y := rapid.IntRange(0, side).Draw(t, "x"), rapid.IntRange(0, side).Draw(t, "y")
	return Box{x, y, rapid.IntRange(x, side).Draw(t, "right"), rapid.IntRange(y, side).Draw(t, "bottom")}
})

// cellsOf has a bit for each cell of the boxes.
func cellsOf(boxes ...Box) (set uint64) {
	for _, b := range boxes {
		for y := b.Y0; y < b.Y1; y++ {
			for x := b.X0; x < b.X1; x++ {
				set |= 1 << (y*side + x)
			}
		}
	}
	return set
}

func TestAnAreaIsASetOfCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a area
		var model uint64
		for range 30 {
			if b := anyBox.Draw(t, "changed"); rapid.Bool().Draw(t, "added") {
				a, model = a.with(b), model|cellsOf(b)
			} else {
				a, model = a.without(b), model&^cellsOf(b)
			}
			for i, b := range a {
				if len(b.columns) == 0 || i > 0 && a[i-1].y1 == b.y0 && slices.Equal(a[i-1].columns, b.columns) {
					t.Fatalf("%v is not tidy", a)
				}
			}
			b := anyBox.Draw(t, "asked")
			starts := func(got Box, found bool, want uint64) bool {
				return found == (want != 0) && (!found || cellsOf(got)&^want == 0 && cellsOf(got)&(want&-want) != 0)
			}
			if gap, found := a.firstGap(b); !starts(gap, found, cellsOf(b)&^model) {
				t.Fatalf("the first gap of %v in %v is %v, %v", b, a, gap, found)
			}
			if part, found := a.firstPart(b); !starts(part, found, cellsOf(b)&model) {
				t.Fatalf("the first part of %v in %v is %v, %v", b, a, part, found)
			}
			var has uint64
			if a.each(b, func(part Box) { has |= cellsOf(part) }); has != cellsOf(b)&model {
				t.Fatalf("%v has %b of %v", a, has, b)
			}
		}
	})
}

func TestAnAtlasFindsWhatOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a atlas[int]
		var model []*plot[int]
		for i := range 40 {
			if model = append(model, a.add(anyBox.Draw(t, "added"), i)); i%3 == 2 {
				at := rapid.IntRange(0, len(model)-1).Draw(t, "removed")
				a.remove(model[at])
				model = slices.Delete(model, at, at+1)
			}
			b := anyBox.Draw(t, "asked")
			want := slices.DeleteFunc(slices.Clone(model), func(p *plot[int]) bool { return cellsOf(p.box)&cellsOf(b) == 0 })
			got := slices.SortedFunc(slices.Values(a.over(nil, b)), func(p, q *plot[int]) int { return p.value - q.value })
			if !slices.Equal(got, want) || a.len != len(model) || len(a.all(nil)) != len(model) {
				t.Fatalf("%d of %d plots are found over %v, want %d of %d", len(got), a.len, b, len(want), len(model))
			}
		}
	})
}
