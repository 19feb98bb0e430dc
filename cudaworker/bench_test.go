package cudaworker_test

import (
	"fmt"
	"testing"

	"github.com/gogears/gogears/gears"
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
