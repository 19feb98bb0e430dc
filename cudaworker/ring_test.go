package cudaworker_test

import (
	"context"
	"slices"
	"testing"

	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
)

// linked spawns gears, none of which starts before all are linked.
func (r *rig) linked(a array, stretch func()) {
	open := make(chan struct{})
	defer close(open)
	r.Go(gears.Func("gate", func(*gears.Context) error { <-open; return nil }, a.InOut()))
	stretch()
	r.must(gears.NewValue(r, 0).Wait(r.ctx))
}

func chainThroughRing(r *rig, n int) {
	a, out := twinOf(r, ramp(n, 0)), twinOf(r, make([]int32, n))
	for round := range int64(4) { // the last is page-locked
		r.linked(a.Array, func() {
			between := twin[int32]{gears.NewArray[int32](r, n), make([]int32, n)}
			r.step(1, a, n)
			r.offset(2, a, between)
			r.offset(3, between, out)
			between.Release()
		})
		out.check(r) // a wait for a would end the chain there
		a.check(r)
		r.wantMoved((round+1)*4*int64(n), (round+1)*8*int64(n))
	}
	if s := r.Stats(); s.DeviceBytes != 0 || s.Launches < 4*3*4 {
		r.Errorf("%+v", s)
	}
}

func TestAChainLargerThanTheLimitCrossesTheBusOnce(t *testing.T) {
	r, sim := limited(t, 50_000)
	chainThroughRing(r, 33_001)
	if sim.Calls("LockHost") == 0 {
		t.Error("nothing was page-locked")
	}
}

func TestAChainLargerThanTheLimitOnRealGPU(t *testing.T) {
	chainThroughRing(realRig(t, metered(t, 16<<20)...), 8_000_003)
}

func shapesThroughRing(r *rig, w, h, d int) {
	row, plane, v := twinOf(r, ramp(w, 1)), twinOf(r, ramp(w*h, 2), w, h), twinOf(r, ramp(w*h*d, 3), w, h, d)
	r.spawn(kernels.LayerGear(row.Array, plane.Array, v.Array).On(gears.GPU), func(i gears.Index) {
		at := (i.Z*h+i.Y)*w + i.X
		v.want[at] = 3*v.want[at] + plane.want[i.Y*w+i.X]*row.want[i.X] + int32(i.Z)
	}, w, h, d-1)
	v.check(r)

	// Neither end of this view is aligned.
	n := w * h * d
	flat := twinOf(r, ramp(n, 0))
	r.spawn(kernels.StepGear(5, flat.Range(3, n-2)).On(gears.GPU), func(i gears.Index) { kernels.Step(i, 5, flat.want[3:]) }, n-5)
	flat.check(r)

	particles := twinOf(r, slices.Repeat([]kernels.Particle{{Charge: 3, Age: 1}, {Mass: 2}, {Age: 3, Tag: 9}}, n/12))
	r.spawn(kernels.MoveGear(2, particles.Array).On(gears.GPU), func(i gears.Index) { kernels.Move(i, 2, particles.want) }, particles.Len())
	particles.check(r)
}

func TestVolumesViewsAndStructsPassThroughARing(t *testing.T) {
	r, _ := limited(t, 2000)
	shapesThroughRing(r, 7, 9, 40)
}

func TestShapesPassThroughARingOnRealGPU(t *testing.T) {
	shapesThroughRing(realRig(t, metered(t, 12<<20)...), 1001, 599, 9)
}

func TestAFailureInARingSparesTheOtherGears(t *testing.T) {
	const n = 3000
	r, _ := limited(t, 4000)
	dividends := ramp(n, 1<<20)
	dividends[2900] = 0
	by, a := twinOf(r, ramp(n, -2900)), gears.FromSlice(r, dividends)
	b := gears.NewArray[int32](r, n)
	r.linked(by.Array, func() {
		r.step(0, by, n)
		r.Go(kernels.DivideGear(by.Array, a).Iterate(n))
		r.Go(kernels.OffsetGear(0, a, b).Iterate(n))
		r.Go(kernels.HalveGear(b).Iterate(n)) // it would never end on what failed
		r.step(1, by, n)
	})
	err := r.Wait(r.ctx)
	if by.check(r); b.Wait(r.ctx) == nil || r.Stats().Failed != 1 || r.Stats().Skipped != 2 {
		t.Errorf("the error is %v; %+v", err, r.Stats())
	}
}

func TestCancellingStopsARing(t *testing.T) {
	const n = 100_000
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	gate := &turnstile{reached: cancel, open: make(chan struct{})}
	close(gate.open)
	r, sim := limited(t, 4000, func(s *cuda.Settings) {
		gate.Driver, _ = s.Load()
		s.Load = func() (cuda.Driver, error) { return gate, nil }
	})
	a := gears.FromSlice(r, ramp(n, 0))
	r.NewScope(ctx).Go(kernels.StepGear(1, a).Iterate(n))
	if r.wantErr(a.Wait(r.ctx), context.Canceled); sim.Calls("Launch") > 50 {
		t.Errorf("%d launches", sim.Calls("Launch"))
	}
}

// A ring overwrites the host's copy as it goes, so one that is cut short must never
// pass for good, nor be run again on the CPU.
func TestADriverFailureInARingGivesNoWrongResult(t *testing.T) {
	const n = 1500
	for _, method := range []string{"Alloc", "LoadModule", "AllocHost", "Upload", "Launch", "SyncStream", "Download", "SyncEvent"} {
		for _, result := range []cuda.Result{cuda.OutOfMemory, cuda.IllegalAddress} {
			for _, call := range []int{1, 2, 9} {
				t.Run(method, func(t *testing.T) {
					r, sim := limited(t, 2000)
					a := twinOf(r, ramp(n, 0))
					r.run(add(gears.NewArray[int32](r, 1), gears.NewArray[int32](r, 1), 0))
					sim.FailCall(method, call, result)
					r.linked(a.Array, func() { r.step(1, a, n); r.step(2, a, n) })
					if _ = r.Wait(r.ctx); a.Wait(r.ctx) == nil {
						a.check(r)
					}
					r.must(r.ctx.Err())
				})
			}
		}
	}
}
