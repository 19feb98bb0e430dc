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
		s.patience = min(s.patience, max(s.patience/20, 4*s.reference.longestLull))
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
	for at := 0; at < len(k.departures()); at++ {
		if ds := k.departures(); ds[at].answer > 1 {
			ds[at].answer /= 2
			k.improve(ds)
		}
	}
}

// shortcut looks for one gear to hold back that does what several departures of order do.
func (k *shrinker) shortcut() {
	others := slices.DeleteFunc(k.departures(), within(order))
	if len(k.departures())-len(others) < 2 {
		return
	}
	tries := k.checks()
	for _, c := range k.reference.choices {
		if c.answer = 1; c.dimension == order && tries > 0 {
			if tries--; k.improve(append(slices.Clip(others), c)) {
				return
			}
		}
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
