package rangesort

import (
	"context"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/rangesort/internal/ranges"
)

func init() { gearsbeam.Register[locate]() }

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

// Run reads its block itself. A runner may store what enters a step with a side input, and a span is small.
func (p locate) Run(ctx context.Context, s *gears.Scope, block span) (located, error) {
	values := make([]int64, block.Count)
	if err := block.read(ctx, values); err != nil {
		return located{}, err
	}
	in, splitters, out := gearsbeam.ArrayOf(values), p.Splitters.Gear(), gears.NewArray[int32](s, len(values))
	s.Go(ranges.LocateGear(in.Gear(s), block.First, splitters, out).Iterate(len(values)).On(p.Device))
	numbers, err := gearsbeam.Take(ctx, out)
	return located{in, numbers, splitters.Len()/2 + 1}, err
}

// grouped returns the keys by range, and where each range's keys end.
func (l located) grouped() (values []int64, ends []int) {
	numbers, next := l.Ranges.Values(), make([]int, l.Count+1)
	for _, number := range numbers {
		next[number+1]++
	}
	for number := range l.Count {
		next[number+1] += next[number]
	}
	values = make([]int64, len(numbers))
	for i, key := range l.Keys.Values() {
		values[next[numbers[i]]] = key
		next[numbers[i]]++
	}
	return values, next[:l.Count]
}
