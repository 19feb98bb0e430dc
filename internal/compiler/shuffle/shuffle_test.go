package shuffle

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// run carries out steps on registers and a memory of 32-bit words. A word that has not been
// written holds its own address.
func (r Register) run(steps []Step, registers []Table, touch func(place int)) ([]Table, map[int]int) {
	written, words := map[int]int{}, len(r.table(func(int) int { return 0 }))
	for _, s := range steps {
		result := blank(words)
		for word := range words {
			lane, address := word*r.Lanes/words, s.At*words/r.Lanes+word
			switch {
			case s.Op == Permute && s.From[word] != Any:
				result[word] = slices.Concat(registers[s.A], registers[s.B])[s.From[word]]
			case s.Op == Permute || s.Mask>>lane&1 == 0:
			case s.Op == Load:
				touch(s.At + lane)
				result[word] = address
			default:
				written[address] = registers[s.A][word]
			}
		}
		registers = append(registers, result)
	}
	return registers, written
}

func drawGroup(t *rapid.T) (r Register, places [][]int) {
	r = rapid.SampledFrom([]Register{{8, false}, {16, false}, {4, true}, {8, true}}).Draw(t, "register")
	across, along := rapid.IntRange(0, 9).Draw(t, "across"), rapid.IntRange(-9, 17).Draw(t, "along")
	run := rapid.IntRange(0, 3).Draw(t, "bits of a run")
	for _, table := range tables(rapid.IntRange(1, 8).Draw(t, "accesses"), r.Lanes, func(v, lane int) int {
		return 200 + v*across + lane>>run*along + lane%(1<<run)
	}) {
		places = append(places, table)
	}
	return r, places
}

func TestLoadsFetchTheirPlacesAndStayBetweenThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, places := drawGroup(t)
		all := slices.Concat(places...)
		steps, results := r.Loads(places, false)
		registers, _ := r.run(steps, nil, func(place int) {
			if place < slices.Min(all) || place > slices.Max(all) {
				t.Fatalf("element %d is read", place)
			}
		})
		for i, result := range results {
			if want := r.table(func(lane int) int { return places[i][lane] }); !slices.Equal(registers[result], want) {
				t.Fatalf("access %d got %v, want %v", i, registers[result], want)
			}
		}
	})
}

func TestStoresWriteTheirPlacesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, places := drawGroup(t)
		var inputs []Table
		want := map[int]int{}
		for i := range places {
			inputs = append(inputs, r.table(func(lane int) int { return i*r.Lanes + lane }))
			for word, address := range r.table(func(lane int) int { return places[i][lane] }) {
				want[address] = inputs[i][word]
			}
		}
		if steps := r.Stores(places); steps != nil {
			if _, got := r.run(steps, inputs, nil); !maps.Equal(got, want) {
				t.Fatalf("wrote %v, want %v", got, want)
			}
		}
	})
}

func TestOnlySparseAccessesAreLeftToGathers(t *testing.T) {
	for _, r := range []Register{{8, false}, {16, false}, {4, true}, {8, true}} {
		for _, c := range []struct {
			fields, stride int
			shuffled       bool
		}{{2, 2, true}, {3, 3, true}, {32, 33, true}, {1, 100, false}} {
			var places [][]int
			for _, table := range tables(c.fields, r.Lanes, func(v, lane int) int { return lane*c.stride + v }) {
				places = append(places, table)
			}
			if loads, _ := r.Loads(places, false); (loads != nil) != c.shuffled || c.shuffled && r.Stores(places) == nil {
				t.Errorf("%+v: wrong choice for %+v", r, c)
			}
		}
	}
}
