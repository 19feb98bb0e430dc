package cudaworker_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// A timedRig keeps the events of its gears.
type timedRig struct {
	*rig
	mu     sync.Mutex
	events []gears.Event
}

func newTimedRig(t *testing.T, options ...cudaworker.Option) *timedRig {
	r := new(timedRig)
	rt, err := audit.Start(t, gears.WithPreferred(gears.GPU), cudaworker.Required(options...), gears.WithMetaGear(gears.MetaGear{After: func(e *gears.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if e.Kind == gears.GearEvent {
			r.events = append(r.events, *e)
		}
	}}))
	gputest.Need(t, err)
	r.rig = rigOf(t, rt, nil)
	return r
}

func timedSimulation(t *testing.T) (*timedRig, *simcuda.Device) {
	sim := simcuda.New(simcuda.Config{Kernels: twins})
	t.Cleanup(func() { checkDriver(t, sim) })
	return newTimedRig(t, sim.Option()), sim
}

// chain runs n gears in a row, and returns their events and the time that all took.
func (r *timedRig) chain(a array, n int, meanwhile func()) ([]gears.Event, time.Duration) {
	r.Helper()
	r.events = nil
	began := time.Now()
	for range n {
		r.Go(add(a, a, 1))
	}
	meanwhile()
	r.must(r.Wait(r.ctx))
	if len(r.events) != n || slices.ContainsFunc(r.events, func(e gears.Event) bool { return e.Device != 1 || e.Lane < 0 || e.Busy <= 0 }) {
		r.Fatalf("of %d gears, some have no stream or time: %+v", n, r.events)
	}
	return r.events, time.Since(began)
}

func TestTimesAreThoseOfTheGPUNotOfTheLaunch(t *testing.T) {
	r, sim := timedSimulation(t)
	a := gears.NewArray[int32](r, 8)
	var before gears.Event
	for range 10 { // which ties the clocks together
		events, _ := r.chain(a, 1, func() {})
		before = events[0]
	}
	const pause = 40 * time.Millisecond
	resume := sim.Pause()
	events, _ := r.chain(a, 1, func() { time.Sleep(pause); resume() })
	if e := events[0]; e.Start-before.End < pause/2 {
		t.Errorf("a kernel that the GPU held back for %v starts %v after the last", pause, e.Start-before.End)
	}
}

// slowLaunches is a driver whose Launch is held up.
type slowLaunches struct {
	*simcuda.Device
	delay time.Duration
}

func (d slowLaunches) Launch(launch *cuda.Launch) error {
	time.Sleep(d.delay)
	return d.Device.Launch(launch)
}

func TestAKernelIsNotChargedForALaunchThatWasHeldUp(t *testing.T) {
	driver := slowLaunches{simcuda.New(simcuda.Config{Kernels: twins}), 20 * time.Millisecond}
	r := newTimedRig(t, func(s *cuda.Settings) { s.Load = func() (cuda.Driver, error) { return driver, nil } })
	a := gears.NewArray[int32](r, 8)
	for tries := 1; ; tries++ { // a busy machine may hold up the simulated kernel too
		if events, _ := r.chain(a, 1, func() {}); events[0].Busy < driver.delay/2 {
			return
		} else if tries == 20 {
			t.Fatalf("a kernel of 8 threads takes %v", events[0].Busy)
		}
	}
}

func TestTimedGearsStillGoAsGraphs(t *testing.T) {
	r, sim := timedSimulation(t)
	a := gears.NewArray[int32](r, 8)
	r.chain(a, 1, func() {})
	recording := gears.Record(func(o gears.Owner, _ int) {
		for range 64 {
			gears.Go(o, add(a, a, 1))
		}
	})
	graphed := func(e gears.Event) bool { return e.Together > 1 && e.Busy > 0 && e.Busy < e.End-e.Start }
	for !slices.ContainsFunc(r.events, graphed) {
		recording.Replay(r, 0)
		r.must(r.Wait(r.ctx))
	}
	if sim.Calls("LaunchChain") == 0 {
		t.Error("gears shared a time, but no graph")
	}
}

func TestAFailureToTimeHarmsNoGear(t *testing.T) {
	for _, method := range []string{"CreateTimedEvent", "Elapsed"} {
		for call := 1; call <= 3; call++ {
			r, sim := timedSimulation(t)
			sim.FailCall(method, call, cuda.InvalidValue)
			a := gears.NewArray[int32](r, 1)
			for i := range int32(3) {
				r.Go(add(a, a, 1))
				r.want(a, []int32{i + 1})
			}
		}
	}
}

// Long kernels in a row keep the GPU busy, so their times have to add up to the host's.
func TestTimesOnARealGPU(t *testing.T) {
	r := newTimedRig(t)
	var each [2]time.Duration
	for i, n := range [...]int{1 << 25, 1 << 27} {
		a := gears.NewArray[int32](r, n)
		r.chain(a, 3, func() {})
		events, wall := r.chain(a, 100, func() {})
		var sum, overlap time.Duration
		for j, e := range events {
			if sum += e.Busy; j > 0 {
				overlap = max(overlap, events[j-1].End-e.Start)
			}
		}
		each[i] = sum / 100
		t.Logf("%d elements: %v a kernel, %v of the host's %v, overlapping by %v at most", n, each[i], sum, wall, overlap)
		if sum > wall || sum < wall/2 || overlap > 50*time.Microsecond || events[50].Together != 1 {
			t.Errorf("those times cannot be right; the middle gear is %+v", events[50])
		}
	}
	if each[1] < 2*each[0] || each[1] > 8*each[0] {
		t.Errorf("four times the work takes %v against %v", each[1], each[0])
	}
	small := gears.NewArray[int32](r, 32)
	r.chain(small, 3, func() {})
	events, wall := r.chain(small, 5000, func() {})
	t.Logf("5000 tiny gears took %v; the middle one had %v, with %d together", wall, events[2500].Busy, events[2500].Together)
}
