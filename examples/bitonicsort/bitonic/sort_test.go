package bitonic_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

func TestLengths(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for _, n := range []int{0, 1, 33, 8192, 8193, 100003} {
			keys := make([]int32, n)
			for i := range keys {
				keys[i] = int32(rand.Uint32())
			}
			want := slices.Sorted(slices.Values(keys))
			a := gears.FromSlice(rt, keys)
			bitonic.Sort(rt, a)
			if got, err := a.Take(t.Context()); err != nil || !slices.Equal(got, want) {
				t.Errorf("%d keys are not sorted: %v", n, err)
			}
		}
	})
}
