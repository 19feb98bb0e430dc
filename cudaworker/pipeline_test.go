package cudaworker_test

import (
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for !done() {
		if r.ctx.Err() != nil {
			r.Fatal("gave up waiting for " + what)
		}
		time.Sleep(time.Millisecond)
	}
}

func TestAChainIsLaunchedAheadButNotWithoutBound(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{})
	a := gears.NewArray[int32](r, 1)
	r.Go(add(a, a, 1))
	r.must(r.Wait(r.ctx))
	resume := sim.Pause()
	for range 2000 {
		r.Go(add(a, a, 1))
	}
	r.await("launches on a paused GPU", func() bool { return r.Stats().Launches > 500 })
	time.Sleep(10 * time.Millisecond)
	launches := r.Stats().Launches
	resume()
	r.want(a, []int32{2001})
	if events := sim.Calls("RecordEvent"); launches > 600 || events > 200 || sim.Calls("Launch") > 1000 {
		t.Fatalf("%d launches ahead, %d events and %d launches outside graphs", launches, events, sim.Calls("Launch"))
	}
}

func TestAModuleLoadsOnce(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{})
	for range 10 {
		a := gears.NewArray[int32](r, 1)
		r.Go(add(a, a, 1))
		r.Go(visit(gears.PTX("again.ptx", source).Kernel("visit"), a))
		defer r.want(a, []int32{2})
	}
	if r.must(r.Wait(r.ctx)); sim.Calls("LoadModule") != 1 {
		t.Fatalf("%d loads", sim.Calls("LoadModule"))
	}
}

func TestTransfersAndKernelsOverlapARunningKernel(t *testing.T) {
	running, finish := make(chan struct{}), make(chan struct{})
	r, _ := simulated(t, simcuda.Config{Kernels: map[string]simcuda.Kernel{"fault": func(*simcuda.Launch) {
		close(running)
		<-finish
	}}})
	defer close(finish)
	r.Go(faultKernel.With(gears.NewArray[int32](r, 1).InOut()))
	<-running
	a := gears.FromSlice(r, ramp(100_000, 0))
	r.Go(add(a, a, 1))
	r.want(a, ramp(100_000, 1))
}

func TestAPipelineFitsIfItsStepsDo(t *testing.T) {
	const frame, frames = 50_000, 40
	r, _ := simulated(t, simcuda.Config{Memory: 4 * frame * 6})
	total := gears.NewArray[int32](r, frame)
	for i := range int32(frames) {
		in := gears.FromSlice(r, ramp(frame, i))
		r.Go(add(in, in, 1))
		r.Go(add(total, in, 1))
		in.Release()
	}
	r.must(r.Wait(r.ctx))
	r.want(total, ramp(frame, frames+1))
}

func TestDataMakesWayWhenMemoryRunsOut(t *testing.T) {
	for _, n := range []int{1000, 50_000} {
		r, _ := simulated(t, simcuda.Config{Memory: uint64(4*n*3 + 1000)})
		all := make([]array, 12)
		for i := range all {
			all[i] = gears.NewArray[int32](r, n)
		}
		all[0] = gears.FromSlice(r, ramp(n, 0))
		for step := range 3 * len(all) {
			r.Go(add(all[(step+1)%len(all)], all[step%len(all)], 1))
		}
		for i, a := range all[1:] {
			r.want(a, ramp(n, int32(2*len(all)+i+1)))
		}
		r.must(r.Wait(r.ctx))
	}
}

func TestClientsThatFitOneAtATimeAllSucceed(t *testing.T) {
	const n = 150_000
	r, _ := simulated(t, simcuda.Config{Memory: 1 << 20})
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for range 25 {
				a := gears.FromSlice(r, ramp(n, 0))
				r.Go(add(a, a, 1))
				if got, err := a.Take(r.ctx); err != nil || got[n-1] != n {
					t.Errorf("a client failed: %v", err)
					return
				}
			}
		})
	}
	clients.Wait()
}
