package gearstest

import (
	"slices"
	"time"
)

// A shrinker looks for simpler runs with the same kind of finding.
type shrinker struct {
	*search
	best     *run
	deadline time.Time
}

// shrink returns a run from which no departure can be taken, and in which nothing is held
// back for longer than it has to be; or the best that it has when time is up.
func (s *search) shrink(failed *run) *run {
	const budget = 20 * time.Second
	k := shrinker{s, failed, time.Now().Add(budget)}
	if kind := failed.finding.kind; kind == hang || kind == strayGoroutine || kind == leak {
		// Each attempt that fails takes this long.
		s.patience = min(s.patience, max(s.patience/20, 10*tick, 4*s.reference.longestLull))
	}
	for previous := (*run)(nil); previous != k.best; {
		previous = k.best
		k.drop()
		k.lower()
		k.shortcut()
	}
	k.hasten()
	return k.best
}

func (k *shrinker) departures() departures { return departuresOf(k.best.choices) }

// fails returns the run with some departures, if it has the same kind of finding.
func (k *shrinker) fails(ds departures) *run {
	if time.Now().Before(k.deadline) {
		if r := k.run(ds.chooser()); r.finding != nil && r.finding.kind == k.best.finding.kind {
			return r
		}
	}
	return nil
}

func (k *shrinker) improve(ds departures) bool {
	r := k.fails(ds)
	if r == nil || !simpler(r, k.best) {
		return false
	}
	k.best = r
	return true
}

// drop takes out whole dimensions, and then ever shorter stretches.
func (k *shrinker) drop() {
	for dim := range dimensions {
		if ds := k.departures(); ds.has(dim) {
			k.improve(slices.DeleteFunc(ds, within(dim)))
		}
	}
	for size := (len(k.departures()) + 1) / 2; size > 0; size /= 2 {
		for at := 0; at < len(k.departures()); {
			if ds := k.departures(); !k.improve(slices.Delete(ds, at, min(at+size, len(ds)))) {
				at += size
			}
		}
	}
}

func (k *shrinker) lower() {
	for at := range k.departures() {
		if ds := k.departures(); at < len(ds) && ds[at].answer > 1 {
			ds[at].answer /= 2
			k.improve(ds)
		}
	}
}

// shortcut starts again from spawn order, and looks for fewer of the gears that were passed
// whose holding back does the same. Dropping departures cannot find those, as each has
// changed what the later ones mean.
func (k *shrinker) shortcut() {
	others, passed := slices.DeleteFunc(k.departures(), within(order)), map[actorName]bool{}
	for _, s := range k.best.steps {
		for _, a := range s.passed {
			passed[a.actorName] = true
		}
	}
	var holds departures
	for _, c := range k.reference.choices {
		if c.answer = 1; c.dimension == order && passed[c.about] {
			holds = append(holds, c)
		}
	}
	tries := 500
	var choose func(chosen, from departures, n int) bool
	choose = func(chosen, from departures, n int) bool {
		if n == 0 {
			tries--
			return k.improve(chosen)
		}
		for i := 0; i <= len(from)-n && tries > 0; i++ {
			if choose(append(slices.Clip(chosen), from[i]), from[i+1:], n-1) {
				return true
			}
		}
		return false
	}
	for n := 1; n < len(k.departures())-len(others) && !choose(others, holds, n); {
		n++
	}
}

// hasten lets each go that is held back as early as it can. The last to pass it is then
// the one that must not.
func (k *shrinker) hasten() {
	for _, c := range k.best.choices {
		if c.dimension != delay {
			continue
		}
		ds := k.departures()
		for passes, fails := 0, min(len(k.best.steps), c.among-1)+1; fails-passes > 1; {
			c.answer = (passes + fails) / 2
			if r := k.fails(append(slices.Clip(ds), c)); r != nil {
				fails, k.best = c.answer, r
			} else {
				passes = c.answer
			}
		}
	}
}

func simpler(a, b *run) bool {
	measure := func(r *run) []int {
		ds, sum := departuresOf(r.choices), 0
		for _, d := range ds {
			sum += d.answer
		}
		return []int{len(ds), sum}
	}
	return slices.Compare(measure(a), measure(b)) < 0
}
