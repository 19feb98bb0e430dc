// Package rangesort sorts more keys than one worker can hold. The keys are little-endian int64s
// in files. It samples them, cuts them into ranges at the samples, and sorts each range with gears.
//
// A key is ordered by its value and then by its place in the input. So a range may end in the
// middle of a run of equal keys, and the ranges are as even for skewed keys as for any.
package rangesort

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// The least and the most keys in a share.
const (
	MinShare = 1 << 10
	MaxShare = 1 << 27
)

// A Job is one sort.
type Job struct {
	// In is a pattern of files.
	In string
	// Out gets the parts, whose names are in the order of their keys.
	Out files.Output
	// Share is the most keys that one element holds, and so one part.
	Share  int
	Device gears.Device
}

type keys = gearsbeam.Array[int64]

// Add puts the sort in a pipeline.
func Add(ctx context.Context, s beam.Scope, job Job) error {
	if job.Share < MinShare || job.Share > MaxShare {
		return fmt.Errorf("a share of %d keys is not from %d to %d", job.Share, MinShare, MaxShare)
	}
	inputs, err := list(ctx, job.In)
	if err != nil {
		return err
	}
	s = s.Scope("rangesort")
	spans := beam.Reshuffle(s, beam.ParDo(s, &cutFn{job.Share}, beam.CreateList(s, inputs)))

	// The input is read twice, which costs less than having the runner store it.
	samples := beam.ParDo(s, &sampleFn{strideFor(job.Share)}, beam.ParDo(s, readBlock, spans))
	splitters := gearsbeam.NewConstant[int64](s, beam.ParDo(s, chooseSplitters, beam.Impulse(s), beam.SideInput{Input: samples}))

	located := gearsbeam.Map(s, locate{splitters, job.Device}, beam.ParDo(s, readBlock, spans))
	pieces := beam.GroupByKey(s, beam.ParDo(s, scatter, located))
	sorted := gearsbeam.Map(s, sortRange{job.Device}, beam.ParDo(s, &joinFn{job.Share}, pieces))

	parts := beam.ParDo(s, &writeFn{job.Out}, sorted)
	beam.ParDo0(s, &publishFn{job.Out}, beam.Impulse(s), beam.SideInput{Input: samples}, beam.SideInput{Input: parts})
	return nil
}

func init() {
	gearsbeam.Register[sortRange]()
	register.DoFn2x3[int, func(*keys) bool, int, keys, error](&joinFn{})
}

// joinFn puts the pieces of a range together.
type joinFn struct{ Share int }

func (fn *joinFn) ProcessElement(number int, next func(*keys) bool) (int, keys, error) {
	all := make([]int64, 0, fn.Share)
	for piece := (keys{}); next(&piece); {
		if len(all)+piece.Len() > fn.Share {
			return 0, keys{}, fmt.Errorf("range %d has more than the share of %d keys; if the input did not change meanwhile, try another share", number, fn.Share)
		}
		all = append(all, piece.Values()...)
	}
	return number, gearsbeam.ArrayOf(all), nil
}

type sortRange struct{ Device gears.Device }

func (p sortRange) Run(ctx context.Context, s *gears.Scope, in keys) (keys, error) {
	a := in.Copy(s)
	bitonic.SortOn(s, a, p.Device)
	return gearsbeam.Take(ctx, a)
}
