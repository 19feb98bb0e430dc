package rangesort

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gearsbeam"
)

// A share of keys is expected to have at least 384 samples, and a range has 256. So ranges
// average at most two thirds of a share. By Chernoff's bound the chance that one outgrows a
// share is below 10^-10, whatever the keys, unless they were chosen with mix in hand.
const (
	samplesPerShare = 384
	samplesPerRange = 256
)

func strideFor(share int) int64 { return int64(share / samplesPerShare) }

func init() {
	register.DoFn2x2[context.Context, span, sample, error](&sampleFn{})
	register.Function2x1(chooseSplitters)
}

// A sample is some of a block's keys, each followed by its place, and a tally of them all.
type sample struct {
	Pairs keys
	Tally tally
}

// sampleFn takes one key from each Stride places. A hash picks it, so that a retry picks the same
// and no period in the input matters.
type sampleFn struct{ Stride int64 }

func (fn *sampleFn) ProcessElement(ctx context.Context, block span) (sample, error) {
	values := make([]int64, block.Count)
	if err := block.read(ctx, values); err != nil {
		return sample{}, err
	}
	end := block.First + block.Count
	var pairs []int64
	for start := block.First - block.First%fn.Stride; start < end; start += fn.Stride {
		if place := start + int64(mix(start)%uint64(fn.Stride)); place >= block.First && place < end {
			pairs = append(pairs, values[place-block.First], place)
		}
	}
	return sample{gearsbeam.ArrayOf(pairs), tallyOf(values)}, nil
}

// chooseSplitters returns the pair that starts each range but the first.
func chooseSplitters(_ []byte, next func(*sample) bool) keys {
	var pairs [][2]int64
	for s := (sample{}); next(&s); {
		for pair := range slices.Chunk(s.Pairs.Values(), 2) {
			pairs = append(pairs, [2]int64(pair))
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	var splitters []int64
	for i := samplesPerRange; i < len(pairs); i += samplesPerRange {
		splitters = append(splitters, pairs[i][:]...)
	}
	return gearsbeam.ArrayOf(splitters)
}

// A tally tells multisets of keys apart, in whatever order and grouping they are counted.
type tally struct{ Count, Hash int64 }

func tallyOf(values []int64) tally {
	t := tally{Count: int64(len(values))}
	for _, v := range values {
		t.Hash += int64(mix(v))
	}
	return t
}

func (t tally) plus(u tally) tally { return tally{t.Count + u.Count, t.Hash + u.Hash} }

// mix is a bijection in which each bit of the result depends on all of v's.
func mix(v int64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x := uint64(v) + odd
	x = (x ^ x>>32) * odd
	x = (x ^ x>>29) * odd
	return x ^ x>>32
}
