package reductions

import (
	"fmt"
	"testing"

	"github.com/gogears/gogears/gears"
)

func BenchmarkSum(b *testing.B) {
	for _, n := range []int{1000, 1 << 14, 1 << 17, 1 << 20, 1 << 26} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			rt := start(b)
			defer rt.Close()
			a, total := gears.FromSlice(rt, wobbly(n)), gears.NewValue[float32](rt, 0)
			b.SetBytes(int64(4 * n))
			b.ReportAllocs()
			for b.Loop() {
				rt.Go(sumGear(a, total).Iterate(n))
				if err := total.Wait(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
