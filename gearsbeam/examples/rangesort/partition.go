package rangesort

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/rangesort/internal/ranges"
)

func init() {
	gearsbeam.Register[locate]()
	register.Function2x0(scatter)
}

// located is keys, and for each the number of its range, which is below Count.
type located struct {
	Keys   keys
	Ranges gearsbeam.Array[int32]
	Count  int
}

type locate struct {
	Splitters gearsbeam.Constant[int64]
	Device    gears.Device
}

func (p locate) Run(ctx context.Context, s *gears.Scope, b block) (located, error) {
	splitters, out := p.Splitters.Gear(), gears.NewArray[int32](s, b.Keys.Len())
	s.Go(ranges.LocateGear(b.Keys.Gear(s), b.First, splitters, out).Iterate(out.Len()).On(p.Device))
	numbers, err := gearsbeam.Take(ctx, out)
	return located{b.Keys, numbers, splitters.Len()/2 + 1}, err
}

// scatter emits a block's piece of each range that it has keys in.
func scatter(l located, emit func(int, keys)) {
	numbers, sizes := l.Ranges.Values(), make([]int, l.Count)
	for _, number := range numbers {
		sizes[number]++
	}
	pieces := make([][]int64, l.Count)
	for number, size := range sizes {
		pieces[number] = make([]int64, 0, size)
	}
	for i, key := range l.Keys.Values() {
		pieces[numbers[i]] = append(pieces[numbers[i]], key)
	}
	for number, piece := range pieces {
		if len(piece) > 0 {
			emit(number, gearsbeam.ArrayOf(piece))
		}
	}
}
