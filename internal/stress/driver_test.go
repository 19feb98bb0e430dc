package stress

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// One result that the worker may recover from, one that it knows nothing about, and one that ends the context.
var results = []cuda.Result{cuda.OutOfMemory, cuda.Unknown, cuda.IllegalAddress}

// How often these are called depends on how long the worker polls, so only so many are tried.
var polling = map[string]int{"QueryEvent": 40}

// failAt runs a workload, from New to Close, with a failure at the nth call of a method.
func (w workload) failAt(method string, n int, result cuda.Result, trial int) (struck bool, err error) {
	sim := simcuda.New(simcuda.Config{Seed: uint64(trial)})
	sim.FailCall(method, n, result)
	r, err := w.start(sim, trial)
	if err != nil {
		if explained(err, []error{gears.ErrNoGPU, gears.ErrDeviceLost}) && errors.Is(err, result) {
			err = nil
		}
		return true, errors.Join(err, sim.Audit())
	}
	// A named error has the driver's own result in it.
	j := newJob(context.Background(), r.Runtime, sim)
	err = errors.Join(j.finish(w, result), j.checkInputs(result))
	if struck = sim.Calls(method) >= n; struck && err == nil {
		// The failure leaves no mark: the GPU works again, or else the CPU takes over.
		if _, lost := r.GPU(); lost == nil && len(j.errs) > 0 || lost != nil && !result.Fatal() {
			j = newJob(context.Background(), r.Runtime, sim)
			if err = errors.Join(j.finish(w), j.checkInputs()); err != nil {
				err = fmt.Errorf("the next run: %w", err)
			}
		}
	}
	err = errors.Join(err, r.close(result))
	return sim.Calls(method) >= n, err
}

func TestAFailureAtEachDriverCall(t *testing.T) {
	trial, strikes := 0, 0
	eachWorkload(t, func(t *testing.T, w workload) {
		r, err := w.start(simcuda.New(simcuda.Config{}), 1)
		must(t, err)
		must(t, r.runWell(w), r.close())
		for method := range reflect.TypeFor[cuda.Driver]().Methods() {
			// Timing changes the calls a little, so the end moves on for as long as failures strike.
			for n, last := 1, r.sim.Calls(method.Name); n <= last && n != polling[method.Name]; n++ {
				for _, result := range slices.Concat(results, results) { // on two kinds of rig
					if trial++; trial%stride(167) != 0 {
						continue
					}
					var struck bool
					if err := promptly(func() (err error) { struck, err = w.failAt(method.Name, n, result, trial); return err }); err != nil {
						t.Errorf("%v at call %d of %s, in trial %d: %v", result, n, method.Name, trial, err)
						last = 0
					} else if struck {
						strikes, last = strikes+1, max(last, n+1)
					}
				}
			}
		}
	})
	t.Logf("%d failures struck", strikes)
}

// Giving memory back is the last thing that a run does.
func TestNothingLeaksIfTheContextCannotBePushedOnce(t *testing.T) {
	w := workloads[0]
	for n, struck := 1, true; struck; n += 1 + stride(1)/4 {
		var err error
		if struck, err = w.failAt("PushContext", n, cuda.Unknown, 0); err != nil {
			t.Fatalf("at call %d: %v", n, err)
		}
	}
}
