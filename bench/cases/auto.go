package cases

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/examples/blackscholes/option"
	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/gears"
)

// An errand is work from Go slices back to Go slices, on whatever runtime it is given.
type errand struct {
	reset  func()
	result []byte
	// plan returns one run, whose gears are pinned to the device.
	plan func(s *gears.Scope, d gears.Device) (run func() error, err error)
}

type autoWork struct {
	name    string
	errand  func(size int, input []byte) errand
	problem func(size, calls int) harness.Problem
	square  bool // its size is a side
}

var autoWorks = []autoWork{
	{name: "twice", problem: twiceProblem, errand: keyErrand(func(o gears.Owner, a *gears.Array[int32], d gears.Device) {
		gears.Go(o, twiceGear(a).Iterate(a.Len()).On(d))
	})},
	{name: "sort", problem: sortProblem, errand: keyErrand(bitonic.SortOn[int32])},
	{name: "blackscholes", problem: blackScholesProblem, errand: priceErrand},
	{name: "fft", problem: cutoff(0.125).problem, errand: filterErrand, square: true},
}

// sizes returns those of 2^10 to 2^27 elements that the work can have: first the ones
// with the given exponents, and then the others.
func (w autoWork) sizes(exponents ...int) (chosen, others []int) {
	for bits := 10; bits <= 27; bits++ {
		size := 1 << bits
		if w.square {
			if size = 1 << (bits / 2); bits%2 == 1 || size > highpass.MaxSide {
				continue
			}
		}
		if slices.Contains(exponents, bits) {
			chosen = append(chosen, size)
		} else {
			others = append(others, size)
		}
	}
	return chosen, others
}

func autoCases() (cases []harness.Case) {
	for _, w := range autoWorks {
		warm := gpuCase(harness.Case{Name: "gpu/auto/warm/" + w.name, Problem: w.problem})
		warm.Sizes, warm.Sweep = w.sizes(10, 14, 18, 20, 22, 24)
		cold := harness.Case{Name: "gpu/auto/cold/" + w.name, Problem: w.problem, Needs: needsGPU}
		cold.Sizes, cold.Sweep = w.sizes(10, 24)
		cases = append(cases, withSides(warm, w.warm), withSides(cold, w.cold))
	}
	return cases
}

func withSides(c harness.Case, side func(preferred gears.Device) harness.Opener) harness.Case {
	c.Work, c.Ours = "auto", side(gears.Anywhere)
	c.Peers = []harness.Peer{{Name: "cpu-only", Target: 0.85, Open: side(gears.CPU)}, {Name: "gpu-only", Target: 0.85, Open: side(gears.GPU)}}
	return c
}

func startPreferring(d gears.Device, options ...cudaworker.Option) (*gears.Runtime, error) {
	cpus := gears.WithCPUs(runtime.GOMAXPROCS(0))
	if d == gears.CPU {
		return gears.New(cpus)
	}
	return gears.New(cpus, gears.WithPreferred(d), cudaworker.IfPresent(options...))
}

var autoRuntime = sync.OnceValues(func() (*gears.Runtime, error) { return startPreferring(gears.Anywhere) })

func (w autoWork) warm(preferred gears.Device) harness.Opener {
	shared := [...]func() (*gears.Runtime, error){gears.Anywhere: autoRuntime, gears.CPU: cpuRuntime, gears.GPU: gpuRuntime}[preferred]
	return func(size int, input []byte) (harness.Trial, error) {
		rt, err := shared()
		if err != nil {
			return harness.Trial{}, err
		}
		return w.errand(size, input).practised(rt, preferred)
	}
}

// practised returns a trial on a runtime that has met the work before.
func (e errand) practised(rt *gears.Runtime, preferred gears.Device) (harness.Trial, error) {
	s := rt.NewScope(context.Background())
	if preferred == gears.Anywhere {
		// Pinned gears teach placement no run times, but have the driver compile them.
		pinned, err := e.plan(s, gears.GPU)
		if err = errors.Join(err, pinned()); err != nil {
			return harness.Trial{}, err
		}
	}
	run, err := e.plan(s, gears.Anywhere)
	for n, began := 0, time.Now(); err == nil && (n < 8 || n < 64 && time.Since(began) < 50*time.Millisecond); n++ {
		e.reset()
		err = run()
	}
	return e.trial(run, s.Close), err
}

// cold times the start of a runtime, one run, and the runtime's end.
func (w autoWork) cold(preferred gears.Device) harness.Opener {
	return func(size int, input []byte) (harness.Trial, error) {
		e := w.errand(size, input)
		return e.trial(func() error {
			rt, err := startPreferring(preferred)
			if err != nil {
				return err
			}
			run, err := e.plan(rt.Scope, gears.Anywhere)
			if err == nil {
				err = run()
			}
			return errors.Join(err, rt.Close())
		}, nil), nil
	}
}

func (e errand) trial(run, end func() error) harness.Trial {
	return harness.Trial{
		Reset: func() error { e.reset(); return nil },
		Start: run, Close: end,
		Result: func() ([]byte, error) { return e.result, nil },
	}
}

func takeAll[T any](arrays ...*gears.Array[T]) (err error) {
	for _, a := range arrays {
		_, failure := a.Take(context.Background())
		err = errors.Join(err, failure)
	}
	return err
}

func keyErrand(work func(gears.Owner, *gears.Array[int32], gears.Device)) func(int, []byte) errand {
	return func(size int, input []byte) errand {
		values := make([]int32, size)
		return errand{
			reset: func() { copy(values, harness.Values[int32](input)) }, result: harness.Bytes(values),
			plan: func(s *gears.Scope, d gears.Device) (func() error, error) {
				return func() error {
					keys := gears.FromSlice(s, values)
					work(s, keys, d)
					return takeAll(keys)
				}, nil
			},
		}
	}
}

func priceErrand(n int, input []byte) errand {
	values, prices := harness.Values[float32](input), make([]float32, 2*n)
	return errand{
		reset: func() { clear(prices) }, result: harness.Bytes(prices),
		plan: func(s *gears.Scope, d gears.Device) (func() error, error) {
			return func() error {
				spot, strike, years := gears.FromSlice(s, values[:n]), gears.FromSlice(s, values[n:2*n]), gears.FromSlice(s, values[2*n:])
				call, put := gears.FromSlice(s, prices[:n]), gears.FromSlice(s, prices[n:])
				s.Go(option.Price(option.Market{Rate: rate, Volatility: volatility}, spot, strike, years, call, put).On(d))
				return takeAll(call, put, spot, strike, years)
			}, nil
		},
	}
}

func filterErrand(side int, input []byte) errand {
	values, filtered := harness.Values[float32](input), make([]float32, side*side)
	return errand{
		reset: func() { clear(filtered) }, result: harness.Bytes(filtered),
		plan: func(s *gears.Scope, d gears.Device) (func() error, error) {
			filter, err := highpass.New(s, side, side, float64(values[side*side]), d)
			return func() error {
				image, out := gears.FromSlice(s, values[:side*side], side, side), gears.FromSlice(s, filtered, side, side)
				return errors.Join(filter.Apply(image, out), takeAll(out, image))
			}, err
		},
	}
}
