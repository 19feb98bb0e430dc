package gearstest

import (
	"errors"
	"fmt"
	"slices"

	meta "github.com/gogears/gogears/context"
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
