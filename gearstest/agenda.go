package gearstest

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"sort"

	meta "github.com/gogears/gogears/context"
)

// An actor is a gear that is ready, or a goroutine of the program.
type actor struct {
	actorName
	heldAt int // when it was held back, if it still is
	until  int // the step at which that ends, if it does
	since  int // the step at which it could first have gone

	late bool // it has been held back since it last went

	gear      *gear
	goroutine *goroutine
}

// A gear is what outlasts its Context.
type gear struct {
	actor
	context  *meta.Context
	ancestry []uint64
	lineage  uint64 // the same in every run
	body     meta.Body
	spawn    *site
	namesake int // from 1, if a report has several gears of its name
}

func (a *actor) String() string {
	if a.gear != nil && a.gear.namesake > 0 {
		return fmt.Sprintf("gear %q #%d", a.name, a.gear.namesake)
	}
	if a.gear != nil {
		return fmt.Sprintf("gear %q", a.name)
	}
	if a.number == 0 {
		return "the program"
	}
	return fmt.Sprint("goroutine ", a.number)
}

// The agenda is the gears that are ready. It is guarded by run.mu.
type agenda struct {
	arrived []*meta.Context
	ready   []*actor
	broods  []brood // by their first
	holds   int
	taken   int // steps
}

// Submit implements [meta.CPUs], as do SubmitOne and Notify.
func (r *run) Submit(cs []*meta.Context) { r.update(func() { r.arrived = append(r.arrived, cs...) }) }
func (r *run) SubmitOne(c *meta.Context) { r.Submit([]*meta.Context{c}) }
func (r *run) Notify()                   { r.update(func() {}) }

// Either implements [meta.Director].
func (r *run) Either() meta.Pin {
	if r.choose(plan, actorName{}, 2) == 0 {
		return meta.OnCPU
	}
	r.update(func() { r.steps = append(r.steps, &step{remarks: []string{"GoEither takes the plan for a GPU"}}) })
	return meta.OnGPU
}

var hashing = maphash.MakeSeed()

// A brood is the children of one body. They are numbered in a row, from wherever the
// schedule has got to.
type brood struct{ first, parent uint64 }

func (e *execution) adopt(first uint64) {
	e.update(func() { e.broods = append(e.broods, brood{first, e.gear.lineage}) })
}

// enrol turns the Contexts that have arrived into gears.
func (r *run) enrol() {
	for _, c := range r.arrived {
		g := &gear{context: c, ancestry: c.Ancestry(), spawn: r.spawnOf(c.Rank())}
		g.actor = actor{actorName: actorName{c.Name(), c.Rank()}, since: r.taken, gear: g}
		g.body, _, _ = c.Code()
		if g.lineage = c.Rank(); c.Nested() {
			id := g.ancestry[len(g.ancestry)-1]
			b := r.broods[sort.Search(len(r.broods), func(i int) bool { return r.broods[i].first > id })-1]
			g.lineage = maphash.Comparable(hashing, brood{id - b.first, b.parent})
		}
		r.ready, r.met[g.name] = append(r.ready, &g.actor), true
	}
	r.arrived = r.arrived[:0]
}

// compare puts gears before goroutines, so that each runs as soon as it is spawned. What
// has been held back comes last.
func (a *actor) compare(b *actor) int {
	switch {
	case a.heldAt != b.heldAt:
		return cmp.Compare(a.heldAt, b.heldAt)
	case a.gear != nil && b.gear != nil:
		return slices.Compare(a.gear.ancestry, b.gear.ancestry)
	case a.gear != nil:
		return -1
	case b.gear != nil:
		return 1
	}
	return cmp.Compare(a.number, b.number)
}

// candidates returns those that could go next, the first in spawn order first.
func (r *run) candidates() []*actor {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enrol()
	candidates := r.gated()
	if r.running == nil {
		for _, a := range r.ready {
			if a.gear.context.MayStart() {
				candidates = append(candidates, a)
			}
		}
	}
	for _, a := range candidates {
		if a.until != 0 && a.until <= r.taken {
			a.heldAt, a.until = 0, 0
			if last := len(r.steps) - 1; r.steps[last].overtakes == nil && !r.returned && r.finding == nil {
				r.steps[last].overtakes = a
			}
		}
	}
	slices.SortFunc(candidates, (*actor).compare)
	return candidates
}

// fairness is how many steps anybody waits for a series that may be endless.
const fairness = 1000

// pick chooses a candidate. Those before it are held back until nothing else can go, so one
// departure lets any number of later gears pass one.
func (r *run) pick(candidates []*actor) *step {
	r.mu.Lock()
	now := r.taken
	r.mu.Unlock()
	longest := slices.MinFunc(candidates, func(a, b *actor) int { return cmp.Compare(a.since, b.since) })
	if longest != candidates[0] && now-longest.since > fairness {
		r.hurried = true
		return &step{actor: longest}
	}
	var goroutines []int
	for i, a := range candidates {
		if a.gear == nil {
			goroutines = append(goroutines, i)
		}
	}
	chosen := r.choose(order, candidates[0].actorName, len(candidates), goroutines...)
	s := &step{actor: candidates[chosen], passed: append([]*actor(nil), candidates[:chosen]...)}
	if chosen == 0 {
		return s
	}
	steps := r.choose(delay, candidates[0].actorName, fairness)
	for _, a := range s.passed {
		r.holds++
		if a.heldAt, a.until, a.late = r.holds, 0, true; steps > 0 {
			a.until = now + steps
		}
	}
	return s
}

// start lets a step's actor go.
func (r *run) start(s *step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.wasHeld, s.late, s.heldAt, s.until, r.taken = s.late, false, 0, 0, r.taken+1
	if !r.returned && r.finding == nil {
		r.steps = append(r.steps, s)
	}
	if s.gear == nil {
		s.site = s.goroutine.site
		r.release(s.goroutine)
		return
	}
	at := slices.Index(r.ready, s.actor)
	r.ready, r.running, r.current, s.checking = slices.Delete(r.ready, at, at+1), s, nil, true
	r.jobs <- s
}
