package gearstest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/census"
	"github.com/gogears/gogears/gearstest/internal/deep"
)

// A kind is a class of findings. Shrinking keeps to one.
type kind uint8

const (
	failure kind = iota
	differentResult
	inputWritten
	conflict
	strayAccess
	disagreement
	staleCopy
	hang
	leak
	strayGoroutine
)

// A finding is what is wrong with a run.
type finding struct {
	kind
	title string
	lines []string // what and where, and then what to do
}

// find keeps the first finding. The run then goes on to its end with no more departures.
func (r *run) find(k kind, title string, lines ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finding == nil {
		r.finding = &finding{k, title, lines}
	}
}

// judge looks at what the program has returned.
func (r *run) judge() {
	if r.err != nil && r.injected != "" {
		return
	}
	title, advice := r.blame()
	switch {
	case errors.Is(r.err, meta.ErrDeadlock):
		r.find(failure, "the program deadlocks", r.err.Error(),
			"Spawn the producer before waiting. If another goroutine supplies it, take its Promise or call Spawner first.")
	case r.err != nil && len(departuresOf(r.choices)) == 0:
		r.find(failure, "the program fails", r.err.Error())
	case r.err != nil:
		r.find(failure, title, append([]string{"The program succeeds in spawn order, but here it fails: " + r.err.Error()}, advice...)...)
	case r.reference != nil:
		if d := deep.Diff(r.snapshot, r.reference.snapshot, r.tolerance); d != nil {
			if r.injected == "" {
				advice[len(advice)-1] += roundingAdvice(d)
			}
			r.find(differentResult, title, append([]string{fmt.Sprintf("result%s is %s, but %s in spawn order.", d.Path, d.A, d.B)}, advice...)...)
		}
	}
}

func roundingAdvice(d *deep.Difference) string {
	if d.Inexact {
		return "\nIf rounding explains it, pass gearstest.Tolerance."
	}
	return ""
}

// blame explains a different outcome by the run's departures. Once the run has been
// shrunk, it needs every one of them.
func (r *run) blame() (title string, advice []string) {
	switch ds := departuresOf(r.choices); {
	case r.injected != "":
		return "the program swallows a failure", []string{fmt.Sprintf("Here %s, and the program returns no error. Check the error of every wait.", r.injected)}
	case ds.has(rubbish):
		return "an output is read where it was never written", append(slices.Clip(r.suspects),
			"Out promises to overwrite every element. To keep some, or to start from the old value, declare InOut or use a view.")
	case ds.has(place):
		return "the result depends on where gears run", []string{
			"A GPU has its own copy of the data, and runs no CPU body. Look for a slice that is used after FromSlice and before Take,",
			"and for a CPU body that does something which its GPU body does not."}
	case ds.has(plan):
		return "the two plans of a GoEither disagree", []string{"The runtime may take either, so they have to compute the same."}
	case ds.has(split):
		return "the result depends on the order of indices", []string{
			"An iterator's indices run in any order, in chunks of any size. Do not read what another index writes, or rely on the order of atomics."}
	case len(ds) > 0:
		return "the result depends on the schedule", []string{
			"Only data gears and After order gears. Look for state that these share, and put it in a data gear."}
	}
	return "the program does not repeat itself", []string{
		"Both runs were in spawn order. Make the inputs inside the program, keep nothing between calls, and seed any random numbers."}
}

// findHang is called when nothing can go on.
func (r *run) findHang() {
	var lines []string
	advice := "Every Promise has to be set or failed, and every Spawner done, on all paths."
	for _, g := range r.census.Take() {
		r.mu.Lock()
		at := slices.IndexFunc(r.everybody(), func(known *goroutine) bool { return known.id == g.ID })
		who, state := "a goroutine", g.State
		switch {
		case g.ID == r.worker && r.running != nil:
			who = r.running.actor.String()
			advice = "A body must not wait for another gear, or for code that does: there may be only one worker. Pass the value in a data gear."
		case g.ID == r.worker:
			who = ""
		case at >= 0:
			known := r.everybody()[at]
			if who = known.String(); known.over != nil {
				state, _ = known.site.describe()
			}
		}
		r.mu.Unlock()
		if where := g.Where(theirs); who != "" && where != "" {
			lines = append(lines, fmt.Sprintf("%s is stuck at %s (%s)", who, where, state))
		}
	}
	slices.Sort(lines)
	if s := r.graph.Root().Snapshot(); len(s.Gears)+len(s.Promises)+len(s.Spawners) > 0 {
		lines = append(lines, s.String())
	}
	r.find(hang, "the program deadlocks", append(lines, advice, "If it is only slow, pass gearstest.Patience.")...)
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
	left := r.graph.Leftovers()
	if left.Scopes > 0 {
		lines = append(lines, fmt.Sprintf("Scopes left open: %d. Each keeps its data until it is closed; defer Close after NewScope.", left.Scopes))
	}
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
