package cases

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/gogears/gogears/bench/internal/harness"
)

// inParallel splits [0, n) among goroutines and returns the first part's error. The parts
// depend only on n, so inputs seeded by part are the same on every machine.
func inParallel(n int, part func(lo, hi int) error) error {
	var errs [32]error
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = part(n*i/len(errs), n*(i+1)/len(errs)) })
	}
	group.Wait()
	return cmp.Or(errs[:]...)
}

// random returns the same n values each time; value makes element i from random bits.
func random[T any](n int, value func(i int, bits uint64) T) []T {
	values := make([]T, n)
	_ = inParallel(n, func(lo, hi int) error {
		source := rand.NewPCG(uint64(n), uint64(lo))
		for i := lo; i < hi; i++ {
			values[i] = value(i, source.Uint64())
		}
		return nil
	})
	return values
}

func randomKeys(n int) []int32 {
	return random(n, func(_ int, bits uint64) int32 { return int32(bits) })
}

// randomLevels are whole numbers below 256. Sums and small multiples of them are exact in
// float32, so a result can be compared exactly whether or not a side fuses its arithmetic.
func randomLevels(n int) []float32 {
	return random(n, func(_ int, bits uint64) float32 { return float32(uint8(bits)) })
}

// every returns a check that a result is n values, each of which passes element.
func every[T any](n int, element func(got []T, i int) error) func([]byte) error {
	return func(result []byte) error {
		got := harness.Values[T](result)
		if len(got) != n {
			return fmt.Errorf("%d elements, want %d", len(got), n)
		}
		return inParallel(n, func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				if err := element(got, i); err != nil {
					return fmt.Errorf("element %d: %w", i, err)
				}
			}
			return nil
		})
	}
}

// exactly returns a check that a result is n values equal to want.
func exactly[T comparable](n int, want func(i int) T) func([]byte) error {
	return every(n, func(got []T, i int) error {
		if got[i] != want(i) {
			return fmt.Errorf("got %v, want %v", got[i], want(i))
		}
		return nil
	})
}

// within returns a check that a result is n values near want. A NaN is near nothing.
func within(tolerance float64, n int, want func(i int) float64) func([]byte) error {
	return every(n, func(got []float32, i int) error {
		if math.Abs(float64(got[i])-want(i)) <= tolerance {
			return nil
		}
		return fmt.Errorf("got %v, want %v", got[i], want(i))
	})
}
