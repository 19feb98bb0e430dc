package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/goroutine"
)

// patience is how long a program may take before it counts as hung.
const patience = 30 * time.Second

// Check runs the program on a new runtime, closes that, and returns the first
// difference from the prediction.
func (p *Prediction) Check(rt *gears.Runtime) error {
	verdict := make(chan error, 1)
	go func() {
		r := newRunner(p, rt)
		err := r.checkSteps()
		if err == nil && p.Exact {
			err = checkStats(settledStats(rt, p.Stats), p.Stats)
		}
		// The last step was a wait, which has taken every failure.
		if closing := rt.Close(); closing != nil && err == nil && p.Exact {
			err = fmt.Errorf("closing the runtime: %w", closing)
		}
		if left := rt.Stats().DeviceBytes; left != 0 && err == nil {
			err = fmt.Errorf("%d bytes of device memory are left", left)
		}
		if err == nil {
			err = r.checkRuns()
		}
		verdict <- err
	}()
	select {
	case err := <-verdict:
		return err
	case <-time.After(patience):
		return fmt.Errorf("the program hangs:\n%s", goroutine.Stacks())
	}
}

func (r *runner) checkSteps() (err error) {
	for from := 0; from < len(r.program.Steps) && err == nil; {
		to := r.program.stretchFrom(from)
		if scope := r.scopes[r.program.Steps[from].Scope]; to > from {
			gears.Record(func(o gears.Owner, _ struct{}) { err = r.checkRange(o, from, to) }).Replay(scope, struct{}{})
		} else {
			to++
			err = r.checkRange(scope, from, to)
		}
		from = to
	}
	return err
}

// stretchFrom returns the end of the steps that are recorded together from a step
// on. They spawn in one scope, and no later gear comes After one of theirs.
func (p *Program) stretchFrom(from int) (to int) {
	var inside []int
	for to = from; to < min(from+p.Stretch, len(p.Steps)); to++ {
		s := p.Steps[to]
		if s.Action == Spawn && s.Scope == p.Steps[from].Scope {
			inside = append(inside, s.Gear.ID)
		} else if inside == nil || !slices.Contains([]Action{Create, Release, Read, Write}, s.Action) {
			break
		}
	}
	for _, s := range p.Steps[to:] {
		if s.Action == Spawn && slices.ContainsFunc(s.Gear.After, func(id int) bool { return slices.Contains(inside, id) }) {
			return from
		}
	}
	return to
}

// checkRange takes some steps, and spawns their gears with o.
func (r *runner) checkRange(o gears.Owner, from, to int) error {
	for i := from; i < to; i++ {
		s := r.program.Steps[i]
		if r.steps[i].omit {
			continue
		}
		if err := r.steps[i].check(r.step(context.Background(), o, s, i)); err != nil {
			return fmt.Errorf("step %d, %s: %w", i, r.program.describe(s, " "), err)
		}
		if r.machine.Roaming && s.Action == Read {
			r.data[s.Datum].Keep(gears.Device(i % 3))
		}
	}
	return nil
}

func (o outcome) check(values []int, err error) error {
	switch {
	case err != nil && (o.unsure || slices.ContainsFunc(o.failure, func(c cause) bool { return c.explains(err) })):
		return nil
	case err != nil:
		return fmt.Errorf("want one of the failures %v, got: %w", o.failure, err)
	case len(o.failure) > 0 && !o.lenient:
		return fmt.Errorf("no error, want one of %v", o.failure)
	case len(values) != len(o.values):
		return fmt.Errorf("%d values, want %d", len(values), len(o.values))
	}
	for i, want := range o.values {
		if values[i] != want {
			return fmt.Errorf("wrong value: element %d is %d, want %d", i, values[i], want)
		}
	}
	return nil
}

// explains looks through all the failures that a wait has joined.
func (c cause) explains(err error) bool {
	if failed, ok := errors.AsType[*gears.Error](err); c.gear == "" || ok && (failed.Gear == c.gear || failed.Gear == mixEntry) {
		if errors.Is(err, c.kind) {
			return true
		}
	}
	joined, ok := err.(interface{ Unwrap() []error })
	return ok && slices.ContainsFunc(joined.Unwrap(), c.explains)
}

func (c cause) String() string { return fmt.Sprintf("{%s: %v}", c.gear, c.kind) }

// settledStats gives time to the gears that a closed scope left to be skipped,
// which nothing waits for.
func settledStats(rt *gears.Runtime, want gears.Stats) gears.Stats {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(100 * time.Microsecond) {
		if got := rt.Stats(); got.Failed+got.Skipped >= want.Failed || time.Now().After(deadline) {
			return got
		}
	}
}

// checkStats compares bytes and not transfers, whose number depends on which of
// two overlapping readers comes first.
func checkStats(got, want gears.Stats) error {
	got = gears.Stats{
		Gears: got.Gears, Failed: got.Failed + got.Skipped,
		UploadBytes: got.UploadBytes, DownloadBytes: got.DownloadBytes, DeviceBytes: got.DeviceBytes,
	}
	if got != want {
		return fmt.Errorf("counters differ:\n got %+v\nwant %+v", got, want)
	}
	return nil
}

func (r *runner) checkRuns() error {
	for id, want := range r.runs {
		t := &r.tallies[id]
		starts, indices := int(t.starts.Load()), int(t.indices.Load())
		switch {
		case starts > min(want.indices, 1) || indices > want.indices:
			return fmt.Errorf("g%d ran too much: %d times over %d indices, want %d indices", id, starts, indices, want.indices)
		case !want.unsure && (starts < min(want.indices, 1) || indices < want.indices && !want.partial):
			return fmt.Errorf("g%d ran too little: %d times over %d indices, want %d indices", id, starts, indices, want.indices)
		case t.early.Load():
			return fmt.Errorf("g%d did not wait for a gear that it comes After", id)
		case t.inside.Load() != 0:
			return fmt.Errorf("g%d is still running after Close", id)
		}
	}
	return nil
}
