package stress

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

var soakTime = flag.Duration("soak", 0, "how long the mixed load lasts, in place of a few jobs")

// A server has clients that run every workload on one runtime. Some jobs time out, some are
// cancelled, and some leave their inputs to the garbage collector.
type server struct {
	*gears.Runtime
	gauge *gauge
	scale int
	jobs  atomic.Int64
	// capacity is the first reading of what the GPU has for the pool.
	capacity int64
}

const clients = 6

func (s *server) serve(random *rand.Rand) error {
	w, fate := workloads[random.IntN(len(workloads))], random.IntN(16)
	if w.whole && s.scale == 1 && random.IntN(32) > 0 {
		return nil // in slabs as small as a simulated GPU's, it would take most of the time
	}
	s.jobs.Add(1)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var excused []error
	switch delay := time.Duration(random.IntN(2000)) * time.Microsecond; fate {
	case 0:
		defer time.AfterFunc(delay, cancel).Stop()
		excused = []error{context.Canceled}
	case 1:
		ctx, cancel = context.WithTimeout(ctx, delay)
		defer cancel()
		excused = []error{context.DeadlineExceeded}
	case 2:
		defer time.AfterFunc(delay, func() { s.Snapshot() }).Stop()
	}
	j := newJob(ctx, s.Runtime, s.gauge)
	j.scale = s.scale
	w.run(j)
	if err := j.Close(); w.name != "faults" {
		j.ok(err)
	}
	if fate == 3 {
		j.inputs = nil
	}
	if err := errors.Join(j.verdict(excused...), j.checkInputs()); err != nil {
		return fmt.Errorf("%s, with fate %d: %w", w.name, fate, err)
	}
	return nil
}

func (s *server) load(epoch int, length time.Duration) error {
	var all sync.WaitGroup
	errs, end := make([]error, clients), time.Now().Add(length)
	for i := range errs {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(epoch), uint64(i)))
			for more := true; more && errs[i] == nil; more = time.Now().Before(end) {
				errs[i] = promptly(func() error { return s.serve(random) })
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// A level is one thing that must not grow, and by how much caches that fill may raise it.
type level struct {
	name     string
	slack    int64
	readings []int64
}

// grows compares the last third of the readings with the middle one. The first is for warming up.
func (l level) grows() bool {
	third := len(l.readings) / 3
	return slices.Min(l.readings[2*third:]) > slices.Max(l.readings[third:2*third])+l.slack
}

// read adds a reading of the idle server to each level.
func (s *server) read(levels []level) error {
	var capacity uint64
	s.Go(cudaworker.Library("measure", func(*cudaworker.Call) (err error) {
		capacity, err = s.gauge.PoolCapacity(cuda.Pool(s.gauge.pool.Load()))
		return err
	}).With())
	err := s.Wait(context.Background())
	heap, resident := hostMemory()
	// Cleanups free what was left to the collector. Only the libraries' scratch memory stays.
	for end := time.Now().Add(10 * time.Second); s.Stats().DeviceBytes > 4*64 && err == nil; time.Sleep(time.Millisecond) {
		if heap, resident = hostMemory(); time.Now().After(end) {
			err = fmt.Errorf("an idle runtime holds %d bytes of the GPU", s.Stats().DeviceBytes)
		}
	}
	s.capacity = cmp.Or(s.capacity, int64(capacity))
	for i, reading := range []int64{heap >> 10, resident >> 10, int64(runtime.NumGoroutine()), s.gauge.held.Load(), (s.capacity - int64(capacity)) >> 10} {
		levels[i].readings = append(levels[i].readings, reading)
	}
	return err
}

// fewKernels makes the cache of fused kernels fill early, and then turn over.
func fewKernels(s *cuda.Settings) { s.MaxComposed = 12 }

func soak(t *testing.T, scale int, options ...cudaworker.Option) {
	s := &server{gauge: new(gauge), scale: scale}
	var err error
	s.Runtime, err = gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(append(options, s.gauge.option, fewKernels)...))
	gputest.Need(t, err)
	defer s.Close()
	levels := []level{
		{name: "KiB of heap", slack: 2 << 10}, {name: "KiB resident", slack: 16 << 10}, {name: "goroutines", slack: 4},
		{name: "objects of the driver", slack: 16}, {name: "KiB more of the GPU in use outside the pool", slack: 8 << 10},
	}
	epochs := 12
	if *soakTime == 0 {
		epochs = 3
	}
	for epoch := range epochs {
		must(t, s.load(epoch, *soakTime/time.Duration(epochs)), s.read(levels))
	}
	for _, l := range levels {
		// A few jobs cannot fill the caches, and show only that all is given back.
		if t.Logf("%s: %v", l.name, l.readings); *soakTime > 0 && l.grows() {
			t.Errorf("%s: it grows", l.name)
		}
	}
	must(t, s.Close())
	if t.Logf("%d jobs: %+v", s.jobs.Load(), s.Stats()); s.gauge.held.Load() > 0 {
		t.Errorf("%d objects of the driver are left", s.gauge.held.Load())
	}
}

func TestAMixedLoad(t *testing.T) {
	sim := simcuda.New(simcuda.Config{})
	soak(t, 1, sim.Option(), workload{}.eager, cudaworker.MemoryLimit(tightLimit))
	must(t, sim.Audit())
}

func TestAMixedLoadOnRealGPU(t *testing.T) {
	const scale = 4096
	soak(t, scale, cudaworker.MemoryLimit(tightLimit*scale))
}

func TestGrowthIsNoticed(t *testing.T) {
	warming, leaking := level{slack: 1, readings: []int64{1, 5, 9, 8, 10, 9}}, level{slack: 1, readings: []int64{1, 3, 5, 7, 9, 11}}
	if warming.grows() || !leaking.grows() {
		t.Error(warming.grows(), leaking.grows())
	}
}
