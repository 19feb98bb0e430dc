package main

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/gogears/gogears/examples/bitonicsort/internal/numbers"
)

// fingerprint hashes keys in a way that ignores their order.
func fingerprint[K numbers.Key](keys []K) (sum uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, k := range keys {
		high, low := bits.Mul64(uint64(k)+odd, bits.RotateLeft64(uint64(k)*odd, 32)|1)
		sum += high ^ low
	}
	return sum
}

// check tests that keys are in order, and are those that had a fingerprint.
func check[K numbers.Key](keys []K, before uint64) error {
	if !slices.IsSorted(keys) {
		return errors.New("the result is out of order")
	}
	if fingerprint(keys) != before {
		return errors.New("the result holds other numbers than the input")
	}
	return nil
}
