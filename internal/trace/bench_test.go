package trace_test

import (
	"io"
	"testing"

	"github.com/gogears/gogears/gears"
)

func spawn(b *testing.B, n int) *gears.Runtime {
	rt, err := gears.New(gears.WithTrace())
	must(b, err)
	b.Cleanup(func() { must(b, rt.Close()) })
	var cells [64]*gears.Value[int]
	for i := range cells {
		cells[i] = gears.NewValue(rt, 0)
	}
	for i := range n {
		rt.Go(gears.Func("update", idle, cells[i%64].InOut(), cells[(i+63)%64].In(), cells[(i+1)%64].In(), cells[(i+32)%64].In()))
	}
	must(b, rt.Wait(b.Context()))
	return rt
}

func BenchmarkRecord(b *testing.B) { spawn(b, b.N) }

// The budget is full.
func BenchmarkWrite(b *testing.B) {
	rt := spawn(b, 1<<18)
	b.ReportAllocs()
	for b.Loop() {
		must(b, rt.WriteTrace(io.Discard, gears.TraceJSON))
	}
}
