package shuffle

import (
	"fmt"
	"slices"
	"sync"
)

// A plan makes each vector of a family with one last shuffle. Its operands are sources or halves:
// vectors that draw on fewer sources, and are planned in their turn. Two vectors that share their
// halves save half the work, so the search is for a way to pair them.
type plan struct {
	halves []Table
	steps  []step // one for each vector
	cost   int
}

// A step numbers the sources first, and then the halves.
type step struct {
	a, b  int
	table Table
}

var plans sync.Map // by the printed tables

func planFor(tables []Table) plan {
	key := fmt.Sprint(tables)
	if known, ok := plans.Load(key); ok {
		return known.(plan) //nolint:forcetypeassert // nothing else is stored
	}
	sources := len(tables[0].sources())
	best := alone(tables, sources).priced()
	for distance := 1; sources > 1 && len(tables)%(2*distance) == 0; distance *= 2 {
		for _, last := range lastSteps(len(tables[0])) {
			if p, ok := paired(tables, sources, distance, last); ok {
				if p = p.priced(); p.cost < best.cost {
					best = p
				}
			}
		}
	}
	plans.Store(key, best)
	return best
}

func (p plan) priced() plan {
	p.cost = totalCost(p.halves)
	for _, s := range p.steps {
		p.cost += s.table.cost()
	}
	return p
}

// alone gives each vector halves of its own, with every value already in its lane.
func alone(tables []Table, sources int) (p plan) {
	for _, t := range tables {
		n := len(t)
		if sources <= 2 {
			p.steps = append(p.steps, step{0, sources - 1, t})
			continue
		}
		// An odd source out is used as it is.
		cut, direct := (sources+2)/4*2, sources == 3
		first, second, last := blank(n), blank(n), blank(n)
		for lane, from := range t {
			switch {
			case from == Any:
			case from/n < cut:
				first[lane], last[lane] = from, lane
			case direct:
				last[lane] = n + from%n
			default:
				second[lane], last[lane] = from, n+lane
			}
		}
		s := step{sources + len(p.halves), 2, last}
		if p.halves = append(p.halves, first); !direct {
			s.b, p.halves = s.a+1, append(p.halves, second)
		}
		p.steps = append(p.steps, s)
	}
	return p
}

// A lastStep gives the two shuffles that make x and y from their halves, or nil if it cannot.
type lastStep func(x, y Table, sources int) [2]Table

// lastSteps lists the pairs of cheap instructions that between them use each lane of both operands,
// and then the general case.
func lastSteps(n int) (all []lastStep) {
	pairs := [][2]Form{
		{{Kind: UnpackLow}, {Kind: UnpackHigh}},
		{{Kind: InQuads, Imm: 0x44}, {Kind: InQuads, Imm: 0xee}},
		{{Kind: InQuads, Imm: 0x88}, {Kind: InQuads, Imm: 0xdd}},
		{{Kind: OfQuads, Imm: 0x20}, {Kind: OfQuads, Imm: 0x31}},
	}
	if n == 16 {
		pairs = append(pairs[:3], [2]Form{{Kind: OfQuads, Imm: 0x44}, {Kind: OfQuads, Imm: 0xee}},
			[2]Form{{Kind: OfQuads, Imm: 0x88}, {Kind: OfQuads, Imm: 0xdd}})
	}
	for _, pair := range pairs {
		pair[0].B, pair[1].B = 1, 1
		all = append(all, func(_, _ Table, _ int) [2]Table { return [2]Table{pair[0].table(n), pair[1].table(n)} })
	}
	return append(all, packed)
}

// packed puts what x and y need of the lower sources in one half, and the rest in the other.
func packed(x, y Table, sources int) [2]Table {
	n := len(x)
	last, used := [2]Table{blank(n), blank(n)}, [2]int{}
	for i, t := range [...]Table{x, y} {
		for lane, from := range t {
			if from == Any {
				continue
			}
			half := 2 * (from / n) / sources
			if used[half] == n {
				return [2]Table{}
			}
			last[i][lane] = half*n + used[half]
			used[half]++
		}
	}
	return last
}

// paired shares halves between the vectors that are distance apart. It fails unless each half
// draws on at most half the sources.
func paired(tables []Table, sources, distance int, last lastStep) (p plan, ok bool) {
	n := len(tables[0])
	p.steps = make([]step, len(tables))
	for i := range tables {
		if i&distance != 0 {
			continue
		}
		both, at := blank(2*n), sources+len(p.halves)
		for j, t := range last(tables[i], tables[i+distance], sources) {
			if t == nil {
				return p, false
			}
			p.steps[i+j*distance] = step{at, at + 1, t}
			for lane, from := range tables[i+j*distance] {
				if from != Any {
					both[t[lane]] = from
				}
			}
		}
		for half := range slices.Chunk(both, n) {
			if drawn := len(half.sources()); drawn == 0 || drawn > (sources+1)/2 {
				return p, false
			}
			p.halves = append(p.halves, half)
		}
	}
	return p, true
}
