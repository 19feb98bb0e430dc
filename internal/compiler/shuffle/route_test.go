package shuffle

import (
	"testing"

	"pgregory.net/rapid"
)

// carryOut routes vectors whose values are their own numbers, and returns the shuffles by kind.
func carryOut(t rapid.TB, sources int, wanted []Table) map[Kind]int {
	n, used := len(wanted[0]), map[Kind]int{}
	results := route(tables(sources, n, func(v, lane int) int { return v*n + lane }), wanted, func(a, b, table Table) Table {
		form, result := table.Form(), blank(n)
		used[form.Kind]++
		for lane, from := range table {
			if form.Kind < OfOne {
				from = form.source(lane, n)
			} else if form.Kind == OfOne {
				from = form.A*n + from&(n-1)
			}
			if from != Any {
				result[lane] = [2]Table{a, b}[from/n][from%n]
			}
		}
		return result
	})
	for i, table := range wanted {
		for lane, from := range table {
			if from != Any && results[i][lane] != from {
				t.Fatalf("vector %d is %v, want %v", i, results[i], table)
			}
		}
	}
	return used
}

func tables(count, n int, from func(v, lane int) int) (all []Table) {
	for v := range count {
		all = append(all, blank(n))
		for lane := range n {
			all[v][lane] = from(v, lane)
		}
	}
	return all
}

func TestATransposeTakesOnlyCheapShuffles(t *testing.T) {
	for n, want := range map[int]int{8: 24, 16: 64} {
		wanted := tables(n, n, func(v, lane int) int { return lane*n + v })
		if used := carryOut(t, n, wanted); totalCost(wanted) != 2*want || used[OfOne]+used[OfTwo] > 0 {
			t.Errorf("%d lanes: got %v, want %d shuffles with no indices", n, used, want)
		}
	}
}

func TestAnyRearrangementIsRouted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, sources := rapid.SampledFrom([]int{8, 16}).Draw(t, "lanes"), rapid.IntRange(1, 9).Draw(t, "sources")
		across, along := rapid.IntRange(0, 17).Draw(t, "across"), rapid.IntRange(0, 17).Draw(t, "along")
		flip, holes := rapid.IntRange(0, n-1).Draw(t, "flip"), rapid.IntRange(2, 40).Draw(t, "holes")
		carryOut(t, sources, tables(rapid.IntRange(1, 8).Draw(t, "vectors"), n, func(v, lane int) int {
			if (v+lane)%holes == holes-1 {
				return Any
			}
			return (v*across + (lane^flip)*along) % (sources * n)
		}))
	})
}
