package gearstest

import (
	"cmp"
	"hash/maphash"
	"slices"
)

// A branch is where a run leaves the usual answers, the last place first.
type branch struct {
	before     *branch
	at, answer int
}

func (b *branch) chooser(usual chooser) chooser {
	answers := map[int]int{}
	for ; b != nil; b = b.before {
		answers[b.at] = b.answer
	}
	return func(at int, c choice) int {
		if answer, ok := answers[at]; ok {
			return answer
		}
		return usual(at, c)
	}
}

// An enumeration walks the tree of choices breadth first. A run's children each differ from
// it at one place after its own branch, so no run is made twice.
//
// Letting the program go on only makes more gears ready, so no order of gears is lost if
// it always goes first, and each order then takes one run. That fails if the program
// cancels gears or returns before they have run. Then it has to take turns with them.
type enumeration struct {
	*search
	*Coverage
	interleave bool
	orders     map[uint64]bool
}

func (s *search) enumerate(coverage *Coverage) *run {
	e := enumeration{search: s, Coverage: coverage, orders: map[uint64]bool{}}
	failed, cutShort := e.walk()
	if e.interleave = cutShort; cutShort {
		failed, _ = e.walk()
	}
	return failed
}

// walk gives up if it turns out to need interleaving.
func (e *enumeration) walk() (failed *run, cutShort bool) {
	limit, usual := cmp.Or(e.runs, 10_000), programFirst
	if e.interleave {
		usual = spawnOrder
	}
	queue, complete := []*branch{nil}, true
	for next := 0; next < len(queue); next++ {
		b := queue[next]
		r := e.confirmed(b.chooser(usual))
		e.orders[r.orderOfGears()] = true
		if e.Orders, e.Runs = len(e.orders), e.Runs+1; r.finding != nil {
			return r, false
		}
		if r.cutShort && !e.interleave {
			return nil, true
		}
		from := 0
		if b != nil {
			from = b.at + 1
			// If not, the program has a clock or random numbers of its own.
			complete = complete && b.at < len(r.choices) && r.choices[b.at].answer == b.answer
		}
		complete = complete && !r.hurried
		for at := from; at < len(r.choices); at++ {
			for _, answer := range e.alternatives(r.choices[at]) {
				if complete = complete && len(queue) < limit; len(queue) < limit {
					queue = append(queue, &branch{b, at, answer})
				}
			}
		}
	}
	e.Finished = complete
	return nil, false
}

func (e *enumeration) alternatives(c choice) (answers []int) {
	if !within(order, place, plan)(c) {
		return nil
	}
	for answer := range c.among {
		if answer != c.answer && (e.interleave || len(c.goroutines) == 0 || slices.Contains(c.goroutines, answer)) {
			answers = append(answers, answer)
		}
	}
	return answers
}

func (r *run) orderOfGears() uint64 {
	var h maphash.Hash
	h.SetSeed(hashing)
	for _, s := range r.steps {
		if s.actor != nil && s.gear != nil {
			maphash.WriteComparable(&h, s.gear.lineage)
			maphash.WriteComparable(&h, [...]string{s.name, s.outcome})
			maphash.WriteComparable(&h, s.onGPU)
		}
	}
	return h.Sum64()
}
