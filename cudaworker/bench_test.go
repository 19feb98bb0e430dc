package cudaworker_test

import (
	"fmt"
	"testing"

	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// These are for profiling. The figures in the docs come from the bench module.

func BenchmarkRoundTrip(b *testing.B) {
	r := newRig(b)
	for _, n := range []int{1 << 8, 1 << 16, 1 << 20, 1 << 24, 1 << 27} {
		values := ramp(n, 0)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before := r.Stats()
			for b.Loop() {
				a := gears.FromSlice(r, values)
				r.Go(add(a, a, 1))
				_, err := a.Take(r.ctx)
				r.must(err)
			}
			after := r.Stats()
			b.ReportMetric(float64(after.UploadTime-before.UploadTime)/float64(b.N), "ns/upload")
			b.ReportMetric(float64(after.DownloadTime-before.DownloadTime)/float64(b.N), "ns/download")
		})
	}
}

func BenchmarkChain(b *testing.B) {
	r := newRig(b)
	a := gears.NewArray[int32](r, 1)
	step := add(a, a, 1)
	r.Go(step)
	r.must(a.Wait(r.ctx))
	b.ResetTimer()
	for range b.N {
		r.Go(step)
	}
	r.want(a, []int32{int32(b.N) + 1})
}

func BenchmarkLaunchAndWait(b *testing.B) {
	r := newRig(b)
	a := gears.NewArray[int32](r, 1)
	step := add(a, a, 1)
	for b.Loop() {
		r.Go(step)
		r.must(a.Wait(r.ctx))
	}
}

// inert is a driver whose kernels take no time, and do nothing.
type inert struct{ cuda.Driver }

func (inert) Launch(*cuda.Launch) error                    { return nil }
func (inert) UpdateChain(*cuda.Chain, []cuda.Launch) error { return nil }
func (inert) LaunchChain(*cuda.Chain, cuda.Stream) error   { return nil }
func (inert) RecordEvent(cuda.Event, cuda.Stream) error    { return nil }
func (inert) WaitEvent(cuda.Stream, cuda.Event) error      { return nil }
func (inert) QueryEvent(cuda.Event) (bool, error)          { return true, nil }

// BenchmarkHost times the host's part in a tiny Go kernel, and needs no GPU.
func BenchmarkHost(b *testing.B) {
	const width = 64
	for _, graph := range []struct {
		name  string
		cells func(id int) (out, left, middle, right int)
	}{
		{"chain", func(int) (int, int, int, int) { return 0, 1, 1, 1 }},
		{"independent", func(id int) (int, int, int, int) { return 1 + id%1023, 0, 0, 0 }},
		{"stencil", func(id int) (int, int, int, int) {
			x, other := id%width, (id/width+1)%2*width
			return width - other + x, other + max(x-1, 0), other + x, other + min(x+1, width-1)
		}},
	} {
		b.Run(graph.name, func(b *testing.B) {
			r := newRig(b, func(s *cuda.Settings) {
				s.Load = func() (cuda.Driver, error) { return inert{simcuda.New(simcuda.Config{})}, nil }
			})
			var cells [1024]*gears.Value[int32]
			for i := range cells {
				cells[i] = gears.NewValue(r, int32(0))
			}
			var launches int64
			for _, n := range []int{1 << 15, b.N} {
				b.ResetTimer()
				launches = r.Stats().Launches
				for id := range n {
					out, left, middle, right := graph.cells(id)
					r.Go(kernels.MixGear(cells[out], cells[left], cells[middle], cells[right]).Iterate(1))
				}
				r.must(r.Wait(r.ctx))
			}
			b.ReportMetric(float64(b.N)/float64(r.Stats().Launches-launches), "gears/launch")
		})
	}
}

// BenchmarkDifferentChains shows what compiling costs a program whose chains of
// twelve gears are drawn from many kinds. With no room, nothing is compiled.
func BenchmarkDifferentChains(b *testing.B) {
	for _, c := range []struct{ kinds, room int }{{4096, -1}, {4096, 0}, {256, 0}, {4, 0}} {
		b.Run(fmt.Sprintf("kinds=%d,room=%v", c.kinds, c.room == 0), func(b *testing.B) {
			r := realRig(b, func(s *cuda.Settings) { s.MaxComposed = c.room })
			a := gears.NewArray[int32](r, 2)
			r.launches(func() { r.Go(kernels.StepGear(1, a).Iterate(1)); r.Go(kernels.OffsetGear(1, a, a).Iterate(1)) })
			b.ResetTimer()
			for id := range b.N {
				chain := id / 12
				if kind, extent := chain*2731%c.kinds, 1+chain%2; kind>>(id%12)&1 == 0 {
					r.Go(kernels.StepGear(1, a).Iterate(extent))
				} else {
					r.Go(kernels.OffsetGear(1, a, a).Iterate(extent))
				}
			}
			r.must(r.Wait(r.ctx))
			b.ReportMetric(float64(b.N)/float64(r.Stats().Launches), "gears/launch")
		})
	}
}

// BenchmarkHostReplay is the same for a replayed chain of foreign PTX.
func BenchmarkHostReplay(b *testing.B) {
	r := newRig(b, func(s *cuda.Settings) {
		s.Load = func() (cuda.Driver, error) { return inert{simcuda.New(simcuda.Config{Kernels: twins})}, nil }
	})
	step := addition{gears.NewArray[int32](r, 1), 1, 1 << 12}
	for b.Loop() {
		additions.Replay(r.Scope, step)
		r.must(r.Wait(r.ctx))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*step.times), "ns/gear")
}
