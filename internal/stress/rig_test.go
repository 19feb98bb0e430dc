package stress

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/goroutine"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

var every = flag.Bool("every", false, "try every driver call and every point, and not a sample")

// stride is how many cases a test passes over for each that it tries.
func stride(sample int) int {
	switch {
	case *every:
		return 1
	case testing.Short():
		return 12 * sample
	}
	return sample
}

// A rig is a runtime with a simulated GPU.
type rig struct {
	*gears.Runtime
	sim   *simcuda.Device
	audit *audit.Audit // nil for a run with no meta gear
}

// eager has small data treated as large data is.
func (w workload) eager(s *cuda.Settings) {
	if s.Eager = true; !w.whole {
		s.StreamBytes = streamBytes
	}
}

// start audits the events of odd trials: a meta gear changes some paths, and adds driver calls. In
// two trials of seven the GPU is opened only when needed, and gears are placed at random.
func (w workload) start(sim *simcuda.Device, trial int, options ...gears.Option) (r *rig, err error) {
	r = &rig{sim: sim}
	device := []cudaworker.Option{sim.Option(), w.eager}
	if w.tight {
		device = append(device, cudaworker.MemoryLimit(tightLimit))
	}
	if trial%2 == 1 {
		r.audit = audit.New()
		options = append(options, gears.WithMetaGear(gears.MetaGear{Before: r.audit.Before, After: r.audit.After, Timed: true}))
	}
	if options = append(options, gears.WithCPUs(1+trial%5/2)); trial%7 < 5 {
		r.Runtime, err = gears.New(append(options, gears.WithPreferred(gears.GPU), cudaworker.Required(device...))...)
	} else if r.Runtime, err = gears.New(append(options, cudaworker.IfPresent(device...))...); err == nil {
		(*meta.Scope)(r.Scope).Scramble(rand.New(rand.NewPCG(uint64(trial), 0)).IntN)
	}
	return r, err
}

func newJob(ctx context.Context, rt *gears.Runtime, driver cuda.Driver) *job {
	return &job{Scope: rt.NewScope(ctx), ctx: ctx, outer: rt.Scope, driver: driver, scale: 1, point: func(place) {}}
}

// finish runs a workload to the end of its scope, and returns what the kinds do not excuse.
func (j *job) finish(w workload, excused ...error) error {
	w.run(j)
	j.ok(j.Close())
	return j.verdict(excused...)
}

// runWell runs a workload that nothing is to disturb.
func (r *rig) runWell(w workload) error {
	j := newJob(context.Background(), r.Runtime, r.sim)
	return errors.Join(j.finish(w), j.checkInputs())
}

// close checks that nothing is left.
func (r *rig) close(excused ...error) error {
	err := r.Close()
	if explained(err, excused) {
		err = nil
	}
	if held := r.Stats().DeviceBytes; held != 0 {
		err = errors.Join(err, fmt.Errorf("%d bytes of the GPU are held after Close", held))
	}
	if r.audit != nil {
		err = errors.Join(err, r.audit.Check(r.Stats()))
	}
	return errors.Join(err, r.sim.Audit())
}

// promptly fails a trial that hangs.
func promptly(trial func() error) error {
	done := make(chan error, 1)
	go func() { done <- trial() }()
	// In steps, so that a process that was suspended does not pass for hung.
	for range 300 {
		select {
		case err := <-done:
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
	return fmt.Errorf("it hangs:\n%s", goroutine.Stacks())
}

// eachWorkload also checks that no goroutine is left.
func eachWorkload(t *testing.T, test func(*testing.T, workload)) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			noneLeft := model.Goroutines(time.Minute)
			if test(t, w); !t.Failed() {
				must(t, noneLeft())
			}
		})
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func (w workload) reached(r *rig) bool {
	for _, method := range w.reaches {
		if r.sim.Calls(method) == 0 {
			return false
		}
	}
	return w.counts == nil || w.counts(r.Stats())
}

func TestTheWorkloadsReachWhatTheyAreNamedFor(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w workload) {
		for trial := range 10 { // timing has a say in some
			r, err := w.start(simcuda.New(simcuda.Config{Seed: uint64(trial)}), 14*trial)
			must(t, err)
			must(t, promptly(func() error { return r.runWell(w) }))
			reached := w.reached(r)
			if must(t, r.close()); reached {
				return
			}
		}
		t.Error("it never does")
	})
}

func TestTheChecksCanFail(t *testing.T) {
	for name, plant := range map[string]func(*job){
		"a wrong value":  func(j *job) { a := j.zeros(3); j.Go(stepGear(1, a.Array).Iterate(3)); j.check(a) },
		"a harmed input": func(j *job) { j.Go(stepGear(1, j.input(3).Array).Iterate(3)); j.ok(j.Wait(j.ctx)) },
		"another error":  func(j *job) { j.ok(errors.Join(context.Canceled, errors.New("planted"))) },
		"a leak": func(j *job) {
			j.Go(cudaworker.Library("leak", func(*cudaworker.Call) error { _, err := j.driver.CreateEvent(); return err }).With())
			j.ok(j.Wait(j.ctx))
		},
	} {
		w := workload{run: plant}
		r, err := w.start(simcuda.New(simcuda.Config{}), 0)
		must(t, err)
		j := newJob(t.Context(), r.Runtime, r.sim)
		if errors.Join(j.finish(w, context.Canceled), j.checkInputs(), r.close()) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
