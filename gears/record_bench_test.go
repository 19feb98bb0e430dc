package gears_test

import (
	"testing"

	"github.com/gogears/gogears/gears"
)

func BenchmarkReplay(b *testing.B) {
	rt, ctx := start(b)
	const length = 1 << 18
	v := gears.NewValue(rt, 0)
	recording := gears.Record(func(o gears.Owner, _ struct{}) {
		for i := range length {
			gears.Go(o, add(v, i))
		}
	})
	for recording.Replay(rt, struct{}{}); b.Loop(); {
		recording.Replay(rt, struct{}{})
		must(b, rt.Wait(ctx))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*length), "ns/gear")
}

// Every replay has a new parameter, so its gears are built again.
func BenchmarkReplayRebound(b *testing.B) {
	rt, ctx := start(b)
	const length = 1000
	v, k := gears.NewValue(rt, 0), 0
	recording := gears.Record(func(o gears.Owner, k int) {
		for range length {
			gears.Go(o, add(v, k))
		}
	})
	for ; b.Loop(); k++ {
		recording.Replay(rt, k)
	}
	must(b, rt.Wait(ctx))
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*length), "ns/gear")
}
