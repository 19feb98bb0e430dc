package cudaworker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// bumpKernel adds 1 to each element of a tile, with a block of one thread for each.
var bumpKernel = gears.PTX("bump.ptx", `.version 7.0
.target sm_75
.address_size 64
.visible .entry bump(.param .u64 tile, .param .s32 stride)
{
	.reg .u32 x, y, s, v;
	.reg .u64 p;
	mov.u32 x, %ctaid.x; mov.u32 y, %ctaid.y;
	ld.param.u32 s, [stride]; mad.lo.u32 x, y, s, x;
	ld.param.u64 p, [tile]; mad.wide.u32 p, x, 4, p;
	ld.u32 v, [p]; add.u32 v, v, 1; st.u32 [p], v;
	ret;
}`).Kernel("bump").Block(1)

func bumpTwin(k *simcuda.Launch) {
	stride := int(simcuda.Param[int32](k, 1))
	for y := range k.Grid[1] {
		row := simcuda.WriteFrom[int32](k, 0, y*stride, k.Grid[0])
		for x := range row {
			row[x]++
		}
	}
}

// A sheet is an array, and what it should hold.
type sheet struct {
	*rig
	array array
	model []int32
}

func (r *rig) sheet(width, height int) *sheet {
	return &sheet{r, gears.FromSlice(r, ramp(width*height, 0), width, height), ramp(width*height, 0)}
}

func (s *sheet) bump(x, y, width, height int) array {
	tile := s.array.Tile(x, y, x+width, y+height)
	s.Go(bumpKernel.With(tile.InOut(), tile.Stride()).Iterate(width, height))
	for row := range height {
		for column := range width {
			s.model[(y+row)*s.array.Shape().X+x+column]++
		}
	}
	return tile
}

// withLimit runs a test on both devices.
func withLimit(t *testing.T, bytes int, test func(*rig)) {
	t.Helper()
	t.Run("simulated", func(t *testing.T) {
		r, _ := simulated(t, simcuda.Config{Kernels: map[string]simcuda.Kernel{"bump": bumpTwin}}, cudaworker.MemoryLimit(bytes))
		test(r)
	})
	t.Run("RealGPU", func(t *testing.T) { test(realRig(t, cudaworker.MemoryLimit(bytes))) })
}

func TestOnlyTheStalePartsOfViewsMove(t *testing.T) {
	// With the lower limit, each view has memory of its own.
	for _, limit := range []int{1 << 20, 4 * 40 * 30} {
		withLimit(t, limit, func(r *rig) {
			s := r.sheet(40, 30)
			r.must(s.bump(3, 2, 10, 5).Wait(r.ctx))
			r.wantMoved(4*50, 0)
			r.must(s.bump(2, 1, 12, 7).Wait(r.ctx))
			r.wantMoved(4*84, 0)
			r.want(s.array.Tile(0, 3, 4, 4), s.model[120:124])
			r.wantMoved(4*84, 4*2)
			r.must(s.array.Tile(5, 5, 6, 7).CopyFrom(r.ctx, []int32{-1, -2}, 0))
			s.model[205], s.model[245] = -1, -2
			s.bump(2, 1, 12, 7)
			r.want(s.array, s.model)
			r.wantMoved(4*86, 4*86)
		})
	}
}

func TestViewsOfZerosAreNotUploaded(t *testing.T) {
	withLimit(t, 1<<20, func(r *rig) {
		s := &sheet{r, gears.NewArray[int32](r, 50, 40), make([]int32, 2000)}
		s.bump(0, 0, 20, 20)
		s.bump(10, 10, 20, 20)
		r.want(s.array, s.model)
		r.wantMoved(0, 4*700)
	})
}

func TestTheTilesOfALargeArrayComeAndGo(t *testing.T) {
	const side, tile = 320, 140
	withLimit(t, side*side, func(r *rig) {
		s := r.sheet(side, side)
		// The later rounds find the array page-locked.
		for range 4 {
			for y := 0; y < side; y += tile {
				for x := 0; x < side; x += tile {
					s.bump(x, y, min(tile, side-x), min(tile, side-y))
				}
			}
			r.want(s.array, s.model)
		}
		if r.Stats().Evictions == 0 {
			r.Error("nothing was evicted")
		}
	})
}

func TestLargeTilesCrossInChunks(t *testing.T) {
	withLimit(t, 1<<30, func(r *rig) {
		tall, wide := r.sheet(2900, 100), r.sheet(600_003, 2)
		tall.bump(1, 1, 2801, 98)
		wide.bump(1, 0, 600_001, 2)
		r.want(tall.array, tall.model)
		r.want(wide.array, wide.model)
	})
}

func TestKernelsTakeRangesAtEveryAlignment(t *testing.T) {
	withLimit(t, 1<<20, func(r *rig) {
		const n = 300
		a, want := gears.FromSlice(r, ramp(n+8, 0)), ramp(n+8, 0)
		for lo := range 5 {
			view := a.Range(lo, lo+n)
			for k := range int32(3) {
				r.Go(testkernels.StepGear(k, view).Iterate(n))
				for i := range n {
					testkernels.Step(gears.Index{X: i}, k, want[lo:])
				}
			}
		}
		r.want(a, want)
	})
}

func TestARangeLargerThanTheCardStreams(t *testing.T) {
	const n = 5000
	withLimit(t, n, func(r *rig) {
		a, want := gears.FromSlice(r, ramp(n+8, 0)), ramp(n+8, 0)
		r.Go(testkernels.StepGear(1, a.Range(3, 3+n)).Iterate(n).On(gears.GPU))
		for i := range n {
			testkernels.Step(gears.Index{X: i}, 1, want[3:])
		}
		r.want(a, want)
	})
}

func TestATileIsAVolumeOfOnePlane(t *testing.T) {
	withLimit(t, 400, func(r *rig) {
		row, plane, volume := gears.FromSlice(r, ramp(9, 1)), r.sheet(9, 8), r.sheet(11, 7)
		r.Go(testkernels.LayerGear(row.Range(2, 5), plane.array.Tile(1, 2, 4, 6), volume.array.Tile(5, 1, 8, 5)).Iterate(3, 4, 1).On(gears.GPU))
		for y := range 4 {
			for x := range 3 {
				testkernels.Layer(gears.Index{X: x, Y: y}, ramp(3, 3), gears.GridOf(plane.model[19:], 3, 4, 9), gears.VolumeOf(volume.model[5+11:], 11, 4, 1))
			}
		}
		r.want(volume.array, volume.model)
		r.want(plane.array, plane.model)
	})
}

func TestALibraryFindsATileInWhatItHolds(t *testing.T) {
	withDriver(t, func(r *rig, driver cuda.Driver) {
		s := r.sheet(7, 5)
		held := s.array.Tile(1, 1, 6, 4)
		tile := held.Tile(1, 1, 3, 3)
		r.Go(cudaworker.Library("clear", func(c *cudaworker.Call) error {
			return driver.ZeroRows(cuda.Rows{Address: cuda.Pointer(c.Write(tile)), Pitch: uint64(4 * c.Stride(tile))}, 8, 2, cuda.Stream(c.Stream()))
		}).With(held.InOut()))
		clear(s.model[16:18])
		clear(s.model[23:25])
		r.want(s.array, s.model)
	})
}

func TestATileNeedsItsStride(t *testing.T) {
	r, _ := simulated(t, simcuda.Config{})
	tile := r.sheet(4, 4).array.Tile(0, 0, 2, 2)
	r.Go(add(tile, tile, 1))
	r.wantErr(r.Wait(r.ctx), gears.ErrArguments, "Stride()")
	r.Go(testkernels.StepGear(1, tile).Iterate(4))
	r.wantErr(r.Wait(r.ctx), gears.ErrExtent, "gears.Grid")
}

func TestALostGPUTakesOnlyItsParts(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{Kernels: map[string]simcuda.Kernel{"bump": bumpTwin}})
	s := r.sheet(8, 2)
	tile := s.bump(0, 0, 4, 2)
	r.must(tile.Wait(r.ctx))
	sim.Kill()
	_, err := tile.Get(r.ctx)
	r.wantErr(err, gears.ErrDeviceLost)
	r.wantErr(s.array.Wait(r.ctx), gears.ErrDeviceLost)
	rest := s.array.Tile(4, 0, 8, 2)
	r.must(rest.Wait(r.ctx))
	r.want(rest, slices.Concat(ramp(4, 4), ramp(4, 12)))
}

func TestEachGPUHoldsOnlyItsViews(t *testing.T) {
	const side = 64
	// A kernel ends only when the other GPU has started one too.
	meeting := make(chan struct{})
	config := simcuda.Config{Kernels: map[string]simcuda.Kernel{"bump": func(k *simcuda.Launch) {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		case <-time.After(20 * time.Second):
			t.Error("the kernels did not run at once")
		}
		bumpTwin(k)
	}}}
	sims := []*simcuda.Device{simcuda.New(config), simcuda.New(config)}
	t.Cleanup(func() { checkDriver(t, sims[0]); checkDriver(t, sims[1]) })
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sims[0].Option()), cudaworker.Required(sims[1].Option()))
	s := rigOf(t, rt, err).sheet(side, side)
	s.bump(0, 0, side/2, side)
	s.bump(side/2, 0, side/2, side)
	s.want(s.array, s.model)
	for i, sim := range sims {
		if peak := sim.Peak(); peak != 4*side*side/2 {
			t.Errorf("GPU %d held %d bytes", i, peak)
		}
	}
}

// stalling is a driver that calls stall before each allocation of so many bytes.
type stalling struct {
	cuda.Driver
	bytes uint64
	stall func()
}

func (s stalling) Alloc(pool cuda.Pool, bytes uint64, stream cuda.Stream) (cuda.Pointer, error) {
	if bytes == s.bytes {
		s.stall()
	}
	return s.Driver.Alloc(pool, bytes, stream)
}

func TestStreamingLeavesAloneWhatAViewHasUploaded(t *testing.T) {
	const n = 1000
	reached, resume := make(chan struct{}), make(chan struct{})
	sim := simcuda.New(simcuda.Config{})
	t.Cleanup(func() { checkDriver(t, sim) })
	r := newRig(t, sim.Option(), func(s *cuda.Settings) { s.StreamBytes = 64 }, wrapDriver(func(d cuda.Driver) cuda.Driver {
		return stalling{d, 4 * (n + 1), func() { close(reached); <-resume }}
	}))
	from, all, part := gears.FromSlice(r, ramp(n, 0)), gears.NewArray[int32](r, n+1), gears.NewArray[int32](r, 8)
	r.Go(testkernels.OffsetGear(0, from, all).Iterate(n))
	<-reached // it means to upload all of from
	r.Go(testkernels.OffsetGear(0, from.Range(0, 8), part).Iterate(8))
	err := part.Wait(r.ctx)
	close(resume)
	r.must(err)
	r.want(all.Range(0, n), ramp(n, 0))
	r.wantMoved(4*n, 4*n)
}

func TestAWindowThatSlidesDoesNotFillTwoGPUs(t *testing.T) {
	const n, steps = 1024, 100
	sims := []*simcuda.Device{simcuda.New(simcuda.Config{}), simcuda.New(simcuda.Config{})}
	t.Cleanup(func() { checkDriver(t, sims[0]); checkDriver(t, sims[1]) })
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sims[0].Option()), cudaworker.Required(sims[1].Option()))
	r := rigOf(t, rt, err)
	a, want := gears.FromSlice(r, ramp(n, 0)), ramp(n, 0)
	for at := range steps {
		r.Go(testkernels.StepGear(1, a.Range(at, at+n/2)).Iterate(1))
		r.must(r.Wait(r.ctx))
		testkernels.Step(gears.Index{}, 1, want[at:])
	}
	r.want(a, want)
	if held, most := r.Stats().DeviceBytes, int64(len(sims)*3*4*n); held > most {
		t.Errorf("the GPUs hold %d bytes, want at most %d", held, most)
	}
}
