package cases

import (
	"runtime"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// memoryCases spawn gears in a loop that never waits, and report the largest that the heap
// has been.
func memoryCases() []harness.Case {
	const cells = 64
	return []harness.Case{{
		Name: "cpu/memory", Work: "memory", Sizes: []int{100_000_000}, InBytes: true,
		Problem: func(n, _ int) harness.Problem {
			var want [cells]uint64
			for id := range n {
				want[id%cells] = mix(want[id%cells], uint64(id))
			}
			return harness.Problem{Check: exactly(cells, func(i int) uint64 { return want[i] })}
		},
		Ours: onCPU(func(s *trialScope, n int, _ []byte) (harness.Trial, error) {
			values := make([]cell, cells)
			return harness.Trial{
				Reset: func() error {
					for i := range values {
						values[i] = gears.NewValue(s, uint64(0))
					}
					return nil
				},
				Start: func() error {
					for id := range n {
						v := values[id%cells]
						s.Go(gears.Func("update", func(c *gears.Context) error {
							*v.Write(c) = mix(v.Read(c), uint64(id))
							return nil
						}, v.InOut()))
					}
					return nil
				},
				Figure: func() time.Duration {
					var stats runtime.MemStats
					runtime.ReadMemStats(&stats)
					return time.Duration(stats.HeapSys) // which never shrinks
				},
				Result: func() ([]byte, error) { return cellBytes(values) },
			}, nil
		}),
		Peers: []harness.Peer{{Name: "limit", Target: 1, Limit: 64 << 20}},
	}}
}
