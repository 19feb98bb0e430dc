package cases

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

// The keys are cut into so many tiles, of which the GPU has room for a quarter.
// peers/cudastf.cu has the same figures.
const outOfCoreTiles, outOfCoreRoom = 32, 8

func outOfCoreCases() []harness.Case {
	tiles := gpuCase(harness.Case{
		Name: "gpu/outofcore", Work: "outofcore",
		Sizes: []int{1 << 27}, Sweep: []int{1 << 22, 10_000_019, 1 << 25},
		Problem: twiceProblem, Ours: cut(outOfCoreTiles).limited(cut.reused),
		Peers: []harness.Peer{
			{Name: "cuda-pinned-overlapped", Target: 0.7, Modes: []string{"8-slabs", "32-slabs", "128-slabs"}, Program: cuda},
			{Name: "cudastf", Modes: []string{"read-last", "read-each"}, Program: cudastf},
		},
	})
	slice, array := listed(tiles, "slices"), listed(tiles, "array")
	slice.Ours, slice.Peers = cut(outOfCoreTiles).limited(cut.inSlices), slice.Peers[:1]
	array.Ours, array.Peers = cut(1).limited(cut.reused), array.Peers[:1]
	return []harness.Case{tiles, slice, array}
}

// A cut is the number of arrays that hold the keys.
type cut int

func (c cut) of(keys []int32) [][]int32 {
	return slices.Collect(slices.Chunk(keys, (len(keys)+int(c)-1)/int(c)))
}

// limited gives each trial a runtime of its own, since the limit depends on the size.
func (c cut) limited(open func(cut, *trialScope, []int32) (harness.Trial, error)) harness.Opener {
	return func(size int, input []byte) (harness.Trial, error) {
		limit := outOfCoreRoom * 4 * ((size + outOfCoreTiles - 1) / outOfCoreTiles)
		rt, err := gears.New(gears.WithCPUs(runtime.GOMAXPROCS(0)), gears.WithPreferred(gears.GPU), cudaworker.Required(cudaworker.MemoryLimit(limit)))
		if err != nil {
			return harness.Trial{}, err
		}
		trial, err := setup(func(s *trialScope, _ int, input []byte) (harness.Trial, error) {
			s.roundTrip = int64(len(input))
			return open(c, s, harness.Values[int32](input))
		}).on(func() (*gears.Runtime, error) { return rt, nil })(size, input)
		trial.Close = rt.Close
		return trial, err
	}
}

// reused times doubling arrays that live on, from their host memory back to there. One
// gear reads them all, so until the last is done only eviction brings any back.
func (c cut) reused(s *trialScope, keys []int32) (harness.Trial, error) {
	parts := c.of(keys)
	arrays, reads := make([]*gears.Array[int32], len(parts)), make([]gears.Arg, len(parts))
	for i, part := range parts {
		arrays[i] = gears.NewArray[int32](s, len(part))
		reads[i] = arrays[i].In()
	}
	return settledIn(s, 3, harness.Trial{
		Reset: func() (err error) {
			for i, a := range arrays {
				err = errors.Join(err, a.CopyFrom(context.Background(), parts[i], 0))
			}
			return err
		},
		Start: func() error {
			for _, a := range arrays {
				s.Go(twiceGear(a).Iterate(a.Len()))
			}
			s.Go(gears.Func("read", func(c *gears.Context) error {
				for _, a := range arrays {
					a.Read(c)
				}
				return nil
			}, reads...))
			return nil
		},
		Result: func() (_ []byte, err error) {
			result := make([]int32, len(keys))
			for i, part := range c.of(result) {
				err = errors.Join(err, arrays[i].CopyTo(context.Background(), part, 0))
			}
			return harness.Bytes(result), err
		},
	})
}

// inSlices times the same from the parts of an ordinary slice, back to that slice.
func (c cut) inSlices(s *trialScope, keys []int32) (harness.Trial, error) {
	values := make([]int32, len(keys))
	return harness.Trial{
		Reset: func() error { copy(values, keys); return nil },
		Start: func() (err error) {
			var arrays []*gears.Array[int32]
			for _, part := range c.of(values) {
				a := gears.FromSlice(s, part)
				s.Go(twiceGear(a).Iterate(a.Len()))
				arrays = append(arrays, a)
			}
			for _, a := range arrays {
				_, taken := a.Take(context.Background())
				err = errors.Join(err, taken)
			}
			return err
		},
		Result: func() ([]byte, error) { return harness.Bytes(values), nil },
	}, nil
}
