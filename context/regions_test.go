package context

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRegionsAreASetOfBytes(t *testing.T) {
	const size = 24
	region := rapid.Custom(func(t *rapid.T) Region {
		lo := rapid.IntRange(0, size).Draw(t, "lo")
		return Region{lo, rapid.IntRange(lo, size).Draw(t, "hi")}
	})
	rapid.Check(t, func(t *rapid.T) {
		var set regions
		var model [size]bool
		for range 30 {
			r, in := region.Draw(t, "changed"), rapid.Bool().Draw(t, "added")
			if in {
				set = set.with(r)
			} else {
				set = set.without(r)
			}
			copy(model[r.Lo:], slices.Repeat([]bool{in}, r.Hi-r.Lo))

			r = region.Draw(t, "asked")
			run := func(from int, in bool) int {
				for from < r.Hi && model[from] == in {
					from++
				}
				return from
			}
			lo := run(r.Lo, true)
			if gap, found := set.firstGap(r); found != (lo < r.Hi) || found && gap != (Region{lo, run(lo, false)}) {
				t.Fatalf("the first gap of %v in %v is %v, %v", r, set, gap, found)
			}
			lo = run(r.Lo, false)
			if part, found := set.firstPart(r); found != (lo < r.Hi) || found && part != (Region{lo, run(lo, true)}) {
				t.Fatalf("the first part of %v in %v is %v, %v", r, set, part, found)
			}
		}
	})
}
