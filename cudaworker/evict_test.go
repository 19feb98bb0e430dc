package cudaworker_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/gogears/gogears/cudaworker"
	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// tile is a length that is prepared beside the loop, and tileBytes its size.
const tile, tileBytes = 20_000, 4 * tile

// limited returns a simulated rig that is checked to keep within the limit.
func limited(t *testing.T, limit int, options ...cudaworker.Option) (*rig, *simcuda.Device) {
	t.Helper()
	sim := simcuda.New(simcuda.Config{Kernels: twins})
	t.Cleanup(func() { checkDriver(t, sim) })
	return newRig(t, slices.Concat([]cudaworker.Option{sim.Option()}, options, metered(t, limit))...), sim
}

func metered(t *testing.T, limit int) []cudaworker.Option {
	meter := new(gputest.Meter)
	t.Cleanup(func() {
		if err := meter.Within(limit); err != nil {
			t.Error(err)
		}
	})
	return []cudaworker.Option{cudaworker.MemoryLimit(limit), meter.Option()}
}

func (r *rig) tiles(count, n int) (all []array) {
	for i := range count {
		all = append(all, gears.FromSlice(r, ramp(n, int32(i))))
	}
	return all
}

// peek reads an array on the GPU, and changes nothing that matters.
func peek(a, into array) gears.Gear {
	return addKernel.With(into.Out(), a.In(), gears.Scalar[int32](0), gears.Scalar(1))
}

func (r *rig) run(work ...gears.Gear) {
	r.Helper()
	for _, g := range work {
		r.Go(g)
		r.must(r.Wait(r.ctx))
	}
}

func (r *rig) wantEvictions(want int64) {
	r.Helper()
	if got := r.Stats().Evictions; got != want {
		r.Fatalf("%d evictions, want %d", got, want)
	}
}

func TestAMemoryLimitMustBePositive(t *testing.T) {
	for _, option := range []func(...cudaworker.Option) gears.Option{cudaworker.IfPresent, cudaworker.Required} {
		_, err := gears.New(option(cudaworker.MemoryLimit(0)))
		(&rig{TB: t}).wantErr(err, gears.ErrInvalid, "memory limit of 0 bytes")
	}
}

func TestTheLeastRecentlyUsedLeavesAndOnlyResultsComeBack(t *testing.T) {
	r, _ := limited(t, 3*tileBytes+4)
	a, word := r.tiles(5, tile), gears.NewArray[int32](r, 1)
	r.run(add(a[0], a[0], 7), peek(a[1], word), peek(a[2], word), peek(a[0], word))
	r.run(peek(a[3], word), peek(a[0], word), peek(a[2], word)) // 1 makes way
	r.wantMoved(4*tileBytes, 0)
	r.wantEvictions(1)
	r.run(peek(a[3], word), peek(a[4], word)) // and then 0
	r.wantMoved(5*tileBytes, tileBytes)
	r.wantEvictions(2)
	r.want(a[0], ramp(tile, 7))
	r.wantMoved(5*tileBytes, tileBytes)
}

func TestDataThatAWaitingGearNeedsStays(t *testing.T) {
	r, _ := limited(t, 3*tileBytes)
	a := r.tiles(4, tile)
	r.run(add(a[0], a[0], 1), add(a[1], a[1], 1), add(a[2], a[2], 1))
	// The oldest tile is the one that the gear needs beside a new one.
	r.run(add(a[0], a[3], 1).On(gears.GPU), add(a[2], a[2], 1))
	r.wantMoved(4*tileBytes, tileBytes)
	r.wantEvictions(1)
}

// turnstile is a driver that holds downloads up until it is opened.
type turnstile struct {
	cuda.Driver
	reached func()
	open    chan struct{}
}

func (d *turnstile) Download(dst unsafe.Pointer, src cuda.Pointer, bytes uint64, s cuda.Stream) error {
	d.reached()
	<-d.open
	return d.Driver.Download(dst, src, bytes, s)
}

func TestKernelsRunWhileDataLeaves(t *testing.T) {
	reached := make(chan struct{})
	gate := &turnstile{reached: sync.OnceFunc(func() { close(reached) }), open: make(chan struct{})}
	r, _ := limited(t, 2*tileBytes, func(s *cuda.Settings) {
		gate.Driver, _ = s.Load()
		s.Load = func() (cuda.Driver, error) { return gate, nil }
	})
	open := sync.OnceFunc(func() { close(gate.open) })
	defer open()
	a := r.tiles(3, tile)
	r.run(add(a[0], a[0], 1), add(a[1], a[1], 1))
	r.Go(add(a[2], a[2], 1))
	<-reached
	r.Go(add(a[1], a[1], 1)) // first, or it may leave too, for the next gear's sake
	r.Go(add(a[0], a[0], 1)) // it is leaving, and so has to come back
	r.must(a[1].Wait(r.ctx))
	open()
	for i, want := range []int32{2, 3, 3} {
		r.want(a[i], ramp(tile, want))
	}
}

func TestGearsOnResidentDataDoNotStarveOneThatWaits(t *testing.T) {
	r, _ := limited(t, 400)
	busy, late := gears.NewArray[int32](r, 100), gears.FromSlice(r, ramp(100, 0))
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	var spawner sync.WaitGroup
	steps := int32(1)
	r.run(add(busy, busy, 1))
	spawner.Go(func() {
		for ; ctx.Err() == nil; steps++ {
			r.Go(add(busy, busy, 1))
			if steps%256 == 0 {
				time.Sleep(time.Millisecond)
			}
		}
	})
	r.Go(add(late, late, 1))
	r.want(late, ramp(100, 1))
	stop()
	spawner.Wait()
	r.want(busy, slices.Repeat([]int32{steps}, 100))
}

func TestAGearThatCannotFit(t *testing.T) {
	r, sim := limited(t, 1000)
	small, large := gears.FromSlice(r, ramp(100, 0)), gears.FromSlice(r, ramp(200, 0)).Named("large")
	other := gears.NewArray[int32](r, 200)
	resume := sim.Pause()
	r.Go(add(other, other, 1)) // the CPU has to wait for this one to end
	r.Go(add(large, other, 1))
	resume()
	r.want(large, slices.Repeat([]int32{2}, 200))
	if launches := r.Stats().Launches; launches != 1 {
		t.Errorf("%d launches", launches)
	}
	r.Go(add(small, large, 1).On(gears.GPU))
	r.wantErr(small.Wait(r.ctx), gears.ErrOutOfMemory, "needs 1200 bytes", `800 of them for data gear "large"`, "limit is 1000 bytes")
	r.wantEvictions(0)
}

func TestWhatOthersHoldOfTheGPUIsLeftToThem(t *testing.T) {
	sim := simcuda.New(simcuda.Config{Kernels: twins, Memory: 4*tileBytes + tileBytes/2})
	t.Cleanup(func() { checkDriver(t, sim) })
	r, neighbour := newRig(t, sim.Option()), newRig(t, sim.Option())
	held := gears.NewArray[int32](neighbour, 3*tile)
	neighbour.run(add(held, held, 1))
	a := r.tiles(4, tile)
	for _, a := range a {
		r.Go(add(a, a, 1).On(gears.GPU))
	}
	r.want(a[3], ramp(tile, 4))
	r.Go(add(a[0], a[1], 1).On(gears.GPU))
	r.wantErr(a[0].Wait(r.ctx), gears.ErrOutOfMemory, "120000 of the GPU's 360000 bytes are available")
	runtime.KeepAlive(held) // or the collector frees it
	r.must(neighbour.Close())
	time.Sleep(110 * time.Millisecond) // until it asks again
	r.Go(add(a[0], a[1], 1).On(gears.GPU))
	r.want(a[0], ramp(tile, 3))
}

func TestDataThatCannotLeaveIsNotLost(t *testing.T) {
	r, sim := limited(t, tileBytes)
	a := r.tiles(2, tile)
	r.run(add(a[0], a[0], 5))
	sim.FailCall("Download", 1, cuda.Unknown)
	r.Go(add(a[1], a[1], 1))
	r.want(a[1], ramp(tile, 2))
	r.want(a[0], ramp(tile, 5))
}

func TestScratchMemoryMakesItsOwnRoom(t *testing.T) {
	r, _ := limited(t, 3*tileBytes)
	a := r.tiles(3, tile)
	r.run(add(a[0], a[0], 1), add(a[1], a[1], 1))
	r.Go(add(a[2], a[2], 1))
	r.run(cudaworker.Library("scratch", func(c *cudaworker.Call) error {
		_, err := c.Scratch(2 * tileBytes)
		return err
	}).With(a[0].In()))
	for i := range a {
		r.Go(add(a[i], a[i], 1).On(gears.GPU))
		r.want(a[i], ramp(tile, int32(i+2)))
	}
	r.Go(add(a[0], a[1], 1).On(gears.GPU)) // which needs the scratch memory back
	r.want(a[0], ramp(tile, 4))
}

func TestAllTheStepsOnATileRunWhileItIsThere(t *testing.T) {
	r, _ := limited(t, 2*tileBytes)
	all, open := r.tiles(8, tile), make(chan struct{})
	gate := r.Go(gears.Func("gate", func(*gears.Context) error { <-open; return nil }))
	for range 3 {
		for _, a := range all {
			r.Go(add(a, a, 1).After(gate))
		}
	}
	r.must(gears.NewValue(r, 0).Wait(r.ctx)) // which links them all
	close(open)
	for i, a := range all {
		r.want(a, ramp(tile, int32(i+3)))
	}
	if up := r.Stats().UploadBytes; up > 10*tileBytes { // a step may be released a moment late
		t.Errorf("%d bytes went up", up)
	}
}

func TestKeptDataLeavesLast(t *testing.T) {
	r, _ := limited(t, 2*tileBytes)
	a := r.tiles(5, tile)
	a[0].Keep(gears.GPU)
	for _, a := range a {
		r.run(add(a, a, 1))
	}
	r.run(add(a[0], a[0], 1))
	if up := r.Stats().UploadBytes; up != 5*tileBytes {
		t.Errorf("%d bytes went up", up)
	}
}

// passes takes tiles of four times the limit through the GPU, often enough that they
// are page-locked, in gears that need their neighbour too.
func passes(r *rig, n int) {
	all := make([]twin[int32], 16)
	for i := range all {
		all[i] = twinOf(r, ramp(n, int32(i)))
	}
	for pass := range int32(5) {
		for i, a := range all {
			r.step(pass, a, n)
			if i%4 == 3 {
				r.offset(pass, all[i-3], a)
			}
		}
		for _, a := range all {
			a.check(r)
		}
	}
	if r.Stats().Evictions < 5*12 {
		r.Errorf("%+v", r.Stats())
	}
}

func TestTilesLargerThanTheLimit(t *testing.T) {
	r, _ := limited(t, 4*4*500)
	passes(r, 500)
}

func TestTilesLargerThanTheLimitOnRealGPU(t *testing.T) {
	const n = 1_300_003
	passes(realRig(t, metered(t, 4*4*n)...), n)
}

func TestTheTilesOfOneArrayComeAndGo(t *testing.T) {
	const side, part = 64, 16
	r, _ := limited(t, side*side)
	a := twinOf(r, ramp(side*side, 0))
	for y := 0; y < side; y += part / 4 {
		rows := a.Range(y*side, (y+part/4)*side)
		r.spawn(kernels.StepGear(1, rows).On(gears.GPU), func(i gears.Index) { kernels.Step(i, 1, a.want[y*side:]) }, rows.Len())
	}
	a.check(r)
	r.wantMoved(4*side*side, 4*side*side)
}

func TestAGearWhoseProducerFailsWhileItWaitsForRoomIsSkipped(t *testing.T) {
	const n = 500
	r, sim := limited(t, 2*4*n, func(s *cuda.Settings) { s.StreamBytes = 64 })
	by, a, b := gears.NewArray[int32](r, n), gears.NewArray[int32](r, n), gears.FromSlice(r, ramp(n, 1))
	r.run(kernels.StepGear(1, a).Iterate(n), kernels.DivideGear(a, by).Iterate(n))
	resume := sim.Pause()
	time.AfterFunc(20*time.Millisecond, resume)
	r.Go(kernels.DivideGear(by, a).Iterate(n))
	r.Go(kernels.DivideGear(b, a).Iterate(n))
	r.wantErr(a.Wait(r.ctx), gears.ErrPanic, "divide")
	if s := r.Stats(); s.Failed != 1 || s.Skipped != 1 {
		t.Errorf("%+v", s)
	}
}
