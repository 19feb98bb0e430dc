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
				sortTiles(b, keys, l.first, l.stride, pl.form)
			case descendKernel:
				descend(b, keys, l.first, l.stride, l.shift, pl.form)
			case turnKernel:
				turn(b, keys, l.first, l.stride, l.low, l.shift, pl.form)
			}
		}
	}
}

func TestKernelsAsPlainGo(t *testing.T) {
	for _, device := range []gears.Device{gears.CPU, gears.GPU} {
		testPlainGo[int32](t, device)
		testPlainGo[int64](t, device)
	}
}

func testPlainGo[K integer](t *testing.T, device gears.Device) {
	random, tile := rand.New(rand.NewPCG(1, 2)), 1<<shapeOf[K](gpuForm).bits
	for _, n := range []int{0, 1, 33, 1024, 1025, tile, tile + 1, 9*tile + 77} {
		pl := plannerFor[K](device, n)
		pl.chunkBits = pl.bits + 2 // small, so that these lengths take several
		keys := make([]K, n)
		for i := range keys {
			keys[i] = K(random.Uint64())
		}
		want := slices.Sorted(slices.Values(keys))
		if sortDirectly(pl, keys); !slices.Equal(keys, want) {
			t.Errorf("%d keys are not sorted by %+v", n, pl)
		}
	}
}

// Lengths too large to sort in a test still get every step of the network, in order.
func TestPassesCoverTheNetwork(t *testing.T) {
	for _, pl := range []planner{
		plannerFor[int32](gears.GPU, 1<<20), plannerFor[int64](gears.GPU, 1<<20),
		plannerFor[int32](gears.CPU, 1<<20), plannerFor[int64](gears.CPU, 1<<20),
	} {
		for stages := pl.bits; stages <= 40; stages++ {
			stage, left := pl.bits, 0
			for _, p := range pl.passes(1 << stages)[1:] {
				if p.kernel == turnKernel {
					if left > p.low {
						t.Fatalf("2^%d keys: %+v cannot end a stage with %d steps left", stages, p, left)
					}
					if left = 0; p.low == pl.bits {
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
