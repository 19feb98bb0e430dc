package bitonic

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

// The first fits in a tile, and the second does not.
func TestEverySchedule(t *testing.T) {
	sizes := []int{100, 9000}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for _, n := range sizes {
		got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]float32, error) {
			keys, random := make([]float32, n), rand.New(rand.NewPCG(1, 2))
			for i := range keys {
				keys[i] = random.Float32() - 0.5
			}
			a := gears.FromSlice(rt, keys)
			defer a.Release()
			Sort(rt, a)
			return a.Take(ctx)
		}, gearstest.Failures(), gearstest.AllReleased(), gearstest.Runs(20))
		if len(got) != n || !slices.IsSorted(got) {
			t.Errorf("%d keys are not sorted", n)
		}
	}
}
