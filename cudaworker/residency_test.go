package cudaworker_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

func TestDataStaysOnTheGPU(t *testing.T) {
	// Around each size at which transfers change their way.
	for _, n := range []int{0, 1, 1000, 16 << 10, 16<<10 + 1, 300_001, 3_000_017} {
		onBoth(t, func(r *rig) {
			a := gears.FromSlice(r, ramp(n, 0))
			for range 3 {
				r.Go(add(a, a, 1))
			}
			r.must(a.Wait(r.ctx))
			r.wantMoved(4*int64(n), 0)
			r.want(a, ramp(n, 3))
			r.want(a, ramp(n, 3))
			r.Go(add(a, a, 1)) // reading has left the GPU's copy good
			r.must(r.Wait(r.ctx))
			r.wantMoved(4*int64(n), 4*int64(n))
			if s := r.Stats(); n > 0 && (s.Launches != 4 || s.Uploads != 1 || s.Downloads != 1 || s.DeviceBytes != 4*int64(n)) {
				r.Fatalf("%+v", s)
			}
		})
	}
}

func TestOutputsAndZerosAreNotUploaded(t *testing.T) {
	onBoth(t, func(r *rig) {
		const n = 50_000
		zeros, out := gears.NewArray[int32](r, n), gears.FromSlice(r, ramp(n, 0))
		r.Go(add(out, zeros, 7))
		r.want(zeros, make([]int32, n))
		r.want(out, slices.Repeat([]int32{7}, n))
		r.wantMoved(0, 4*n)
	})
}

func TestAKernelThatSkipsElementsRevealsNothing(t *testing.T) {
	onBoth(t, func(r *rig) {
		const n = 1000
		secret := gears.FromSlice(r, ramp(n, 1))
		r.Go(add(secret, secret, 0))
		secret.Release()
		r.must(r.Wait(r.ctx))
		out, one := gears.FromSlice(r, make([]int32, n)), gears.NewArray[int32](r, 1)
		r.Go(addKernel.With(out.Out(), one.In(), gears.Scalar[int32](0), gears.Scalar(1)))
		r.want(out, make([]int32, n))
	})
}

func TestOnlyStaleBytesMove(t *testing.T) {
	onBoth(t, func(r *rig) {
		a := gears.FromSlice(r, ramp(100, 0))
		r.Go(add(a, a, 1))
		top := make([]int32, 10)
		r.must(a.CopyTo(r.ctx, top, 90))
		r.wantMoved(400, 40)
		r.must(a.CopyFrom(r.ctx, []int32{-1, -2}, 5))
		want := ramp(100, 1)
		want[5], want[6] = -1, -2
		b := gears.NewArray[int32](r, 100)
		r.Go(add(b, a, 0))
		r.must(r.Wait(r.ctx))
		r.wantMoved(408, 40)
		r.want(a, want)
		r.wantMoved(408, 392)
		r.want(b, want)
		if !slices.Equal(top, want[90:]) {
			r.Fatalf("read %v", top)
		}
	})
}

func TestAParentMovesOnlyWhatItTouches(t *testing.T) {
	onBoth(t, func(r *rig) {
		a, turns := gears.FromSlice(r, ramp(100, 0)), gears.NewValue(r, 0)
		var turn gears.Gear
		turn = gears.Func("turn", func(c *gears.Context) error {
			if *turns.Write(c)++; turns.Read(c) <= 10 {
				scratch := gears.NewArray[int32](c, 100)
				c.Go(add(scratch, a, 1))
				c.Go(add(a, scratch, 1))
				c.Release(scratch)
				c.Goto(turn)
			}
			return nil
		}, a.InOut(), turns.InOut())
		r.Go(turn)
		r.want(a, ramp(100, 20))
		r.wantMoved(400, 400)
		if held := r.Stats().DeviceBytes; held != 400 {
			r.Fatalf("%d bytes are held", held)
		}
	})
}

func TestCPUAndGPUTakeTurns(t *testing.T) {
	onBoth(t, func(r *rig) {
		var clients sync.WaitGroup
		shared := gears.FromSlice(r, ramp(30_000, 0))
		for range 8 {
			clients.Go(func() {
				s := r.NewScope(r.ctx)
				defer s.Close()
				a := gears.EmptyArray[int32](s, shared.Len())
				s.Go(add(a, shared, 0))
				for i := range 6 {
					s.Go(add(a, a, 1).On([]gears.Device{gears.CPU, gears.GPU}[i%2]))
				}
				if got, err := a.Take(r.ctx); err != nil || !slices.Equal(got, ramp(shared.Len(), 6)) {
					r.Errorf("a client's result is wrong; error %v", err)
				}
			})
		}
		clients.Wait()
		r.wantMoved(120_000*(1+8*3), 120_000*8*4)
	})
}

func TestMemoryIsFreedByReleaseCloseAndTheCollector(t *testing.T) {
	onBoth(t, func(r *rig) {
		s := r.NewScope(r.ctx)
		released, scoped := gears.NewArray[int32](r, 1), gears.NewArray[int32](s, 10)
		s.Go(add(released, released, 1))
		s.Go(add(scoped, scoped, 1))
		func() {
			dropped := gears.NewArray[int32](r, 100)
			s.Go(add(dropped, dropped, 1))
			released.Release()
			r.must(s.Wait(r.ctx))
			r.must(s.Close())
			if held := r.Stats().DeviceBytes; held != 400 {
				r.Fatalf("%d bytes are held", held)
			}
			runtime.KeepAlive(dropped)
		}()
		for r.Stats().DeviceBytes > 0 {
			r.must(r.ctx.Err())
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
		runtime.KeepAlive(scoped)
	})
}
