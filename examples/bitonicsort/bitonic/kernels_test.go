package bitonic

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
)

// sortDirectly calls the kernels as plain Go.
func sortDirectly[K integer](pl planner, keys []K) {
	for _, l := range pl.launches(len(keys)) {
		for x := range l.tiles {
			switch b := (gears.Block{X: x}); l.kernel {
			case sortTilesKernel:
				sortTiles(b, keys, l.first, l.stride)
			case descendKernel:
				descend(b, keys, l.first, l.stride, l.shift)
			case turnKernel:
				turn(b, keys, l.first, l.stride, l.low, l.shift)
			}
		}
	}
}

func TestKernelsAsPlainGo(t *testing.T) {
	t.Run("int32", testPlainGo[int32])
	t.Run("int64", testPlainGo[int64])
}

func testPlainGo[K integer](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Small chunks, so that these lengths take several.
	pl := planner{tileBits[K](), tileBits[K]() + 2}
	for _, n := range []int{0, 1, 33, 1 << pl.tileBits, 1<<pl.tileBits + 1, 9<<pl.tileBits + 77} {
		keys := make([]K, n)
		for i := range keys {
			keys[i] = K(random.Uint64())
		}
		want := slices.Sorted(slices.Values(keys))
		if sortDirectly(pl, keys); !slices.Equal(keys, want) {
			t.Errorf("%d keys are not sorted", n)
		}
	}
}

// Lengths too large to sort in a test still get every step of the network, in order.
func TestPassesCoverTheNetwork(t *testing.T) {
	for _, pl := range []planner{plannerFor[int32](), plannerFor[int64]()} {
		for stages := pl.tileBits; stages <= 40; stages++ {
			stage, left := pl.tileBits, 0
			for _, p := range pl.passes(1 << stages)[1:] {
				if p.kernel == turnKernel {
					if left > p.low {
						t.Fatalf("2^%d keys: %+v cannot end a stage with %d steps left", stages, p, left)
					}
					if left = 0; p.low == pl.tileBits {
						continue
					}
					stage++
					left = stage
				}
				if pl.span(p) != left {
					t.Fatalf("2^%d keys: %+v does not start at bit %d", stages, p, left-1)
				}
				left = p.shift
			}
			if stage != stages || left != 0 {
				t.Errorf("2^%d keys: ends in stage %d with %d steps left", stages, stage, left)
			}
		}
	}
}
