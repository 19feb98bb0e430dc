package cases

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/search/nearest"
	"github.com/gogears/gogears/gears"
)

const vectorLength, searchClients, searches = 128, 4, 16

// The input is the queries, then the vectors; the result is each query's matches. The numbers
// are small and whole, so scores are exact. HTTP is left out, as it is the same on both sides.
var searchApplication = application{
	name: "search", cpuSizes: []int{100_000, 1000, 10_000, 1_000_000}, gpuSizes: []int{1_000_000, 1000, 10_000, 100_000},
	problem: func(n, _ int) harness.Problem {
		input := harness.Bytes(random((searches+n)*vectorLength, func(_ int, bits uint64) float32 { return float32(int8(bits)) }))
		plain, _ := plainSearch(n, input)
		err := plain.Start()
		found, _ := plain.Result()
		want := harness.Values[nearest.Match](found)
		check := exactly(len(want), func(i int) nearest.Match { return want[i] })
		return harness.Problem{Input: input, Check: func(result []byte) error { return errors.Join(err, check(result)) }}
	},
	ours: func(s *gears.Scope, _ int, input []byte) (harness.Trial, error) {
		index, err := nearest.New(s, searchedVectors(input), vectorLength)
		return searchTrial(input, index.Search), err
	},
	plain: plainSearch,
}

func searchedVectors(input []byte) []float32 {
	return harness.Values[float32](input)[searches*vectorLength:]
}

func plainSearch(_ int, input []byte) (harness.Trial, error) {
	return searchTrial(input, func(ctx context.Context, query []float32) ([]nearest.Match, error) {
		return nearest.PlainSearch(ctx, searchedVectors(input), query)
	}), nil
}

// searchTrial has each client send its next query, with a deadline, once the last is answered.
func searchTrial(input []byte, search func(context.Context, []float32) ([]nearest.Match, error)) harness.Trial {
	var found [searches][]nearest.Match
	return harness.Trial{
		Start: func() error {
			var errs [searches]error
			var group sync.WaitGroup
			for client := range searchClients {
				group.Go(func() {
					for i := client; i < searches; i += searchClients {
						ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
						found[i], errs[i] = search(ctx, harness.Values[float32](input)[i*vectorLength:][:vectorLength])
						cancel()
					}
				})
			}
			group.Wait()
			return errors.Join(errs[:]...)
		},
		Result: func() ([]byte, error) { return harness.Bytes(slices.Concat(found[:]...)), nil },
	}
}
