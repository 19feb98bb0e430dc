package gearstest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/census"
)

// An opening is a call of NewScope.
type opening struct {
	scope *meta.Scope
	site  *site
}

// Opened implements [meta.Director].
func (r *run) Opened(s *meta.Scope) {
	o := opening{s, here()}
	r.update(func() { r.scopes = append(r.scopes, o) })
}

// descendants are the goroutines that the program and its gears have started, and that are alive.
func (r *run) descendants() []census.Goroutine {
	if !r.census.Grown() {
		return nil
	}
	r.mu.Lock()
	worker := r.worker
	r.mu.Unlock()
	return slices.DeleteFunc(r.census.Take(), func(g census.Goroutine) bool { return r.census.Founder(g.ID) || g.ID == worker })
}

// findLeaks looks for what would pile up if the runtime lived on. The program's goroutines
// get the chance to finish first.
func (r *run) findLeaks() {
	r.advance(func() bool {
		return len(r.leaks()) == 0 || len(r.descendants()) == 0 && !r.awaitsGears()
	}, windingDown)
	if leaks := r.leaks(); len(leaks) > 0 {
		r.find(leak, "the program leaks", leaks...)
	}
}

func (r *run) leaks() (lines []string) {
	r.mu.Lock()
	for _, o := range r.scopes {
		if !o.scope.Closed() {
			_, where := o.site.describe()
			lines = append(lines, fmt.Sprintf("The scope opened at %s is still open, and keeps its data. Defer its Close.", where))
		}
	}
	r.mu.Unlock()
	slices.Sort(lines)
	lines = slices.Compact(lines)
	left := r.graph.Leftovers()
	for _, data := range left.Promises {
		lines = append(lines, fmt.Sprintf("The promise of %s is still open. Defer its Fail, which does nothing after Set.", data))
	}
	for _, where := range left.Spawners {
		lines = append(lines, fmt.Sprintf("The spawner declared at %s is not done. Defer done.", where))
	}
	if left.Parked != nil {
		lines = append(lines, fmt.Sprintf("Gears are left that can never run: %s.", strings.TrimPrefix(left.Parked.Error(), meta.ErrDeadlock.Error()+": ")),
			"Spawn the producer, or spawn them in a scope and close it.")
	}
	return append(lines, r.unreleased()...)
}

// awaitsGears reports whether a release may be waiting for its turn.
func (r *run) awaitsGears() bool { return len(r.unreleased()) > 0 && len(r.candidates()) > 0 }

func (r *run) unreleased() (lines []string) {
	r.mu.Lock()
	arrays := maps.Clone(r.arrays)
	r.mu.Unlock()
	for m, user := range arrays {
		if m.Ended() == nil && !m.Scope().Closed() {
			lines = append(lines, fmt.Sprintf("%v, which %v uses, is left to the garbage collector. Take or Release it, or make it in a scope.", m, user))
		}
	}
	slices.Sort(lines)
	return lines
}

// findRemains is called when the runtime has been closed, and the context cancelled.
func (r *run) findRemains() {
	if r.closeErr != nil && r.injected == "" {
		r.find(failure, "the program misses a failure", r.closeErr.Error(), "No wait has returned this. Wait for the gear's outputs or for its scope, and check the error.")
	}
	r.update(r.dismiss)
	if r.advance(func() bool { return len(r.descendants()) == 0 }, windingDown) {
		return
	}
	var lines []string
	for _, g := range r.descendants() {
		lines = append(lines, fmt.Sprintf("A goroutine is still at %s (%s).", g.Where(theirs), g.State))
	}
	r.find(strayGoroutine, "the program leaks", append(lines, "Its context has been cancelled and its runtime closed. Give it a way to end on every path.")...)
}
