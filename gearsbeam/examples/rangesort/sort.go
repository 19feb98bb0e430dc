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

	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// The least and the most keys in a share.
const (
	minShare = 1 << 10
	maxShare = 1 << 27
)

// A Job is one sort.
type Job struct {
	// In is a pattern of files.
	In string
	// Out gets the parts, whose names are in the order of their keys.
	Out files.Output
	// Share is the most keys that one element holds, and so one part.
	Share int
	// Spill keeps the partitioned keys in hidden files of Out, and shuffles only where they are.
	// Prism needs that: it holds a shuffle in memory, and gives a worker all of it in one message.
	Spill  bool
	Device gears.Device
}

type keys = gearsbeam.Array[int64]

// Add puts the sort in a pipeline.
func Add(ctx context.Context, s beam.Scope, job Job) error {
	if job.Share < minShare || job.Share > maxShare {
		return fmt.Errorf("a share of %d keys is not from %d to %d", job.Share, minShare, maxShare)
	}
	inputs, err := list(ctx, job.In)
	if err != nil {
		return err
	}
	s = s.Scope("rangesort")
	spans := beam.Reshuffle(s, beam.ParDo(s, &cutFn{job.Share}, beam.CreateList(s, inputs)))

	// The input is read twice, which costs less than having the runner store it.
	samples := beam.ParDo(s, &sampleFn{strideFor(job.Share)}, spans)
	splitters := gearsbeam.ConstantFrom[int64](s, beam.ParDo(s, chooseSplitters, beam.Impulse(s), beam.SideInput{Input: samples}))

	located := gearsbeam.Map(s, locate{splitters, job.Device}, spans)
	pieces := beam.GroupByKey(s, beam.ParDo(s, &scatterFn{job.Out, job.Spill}, located))
	sorted := gearsbeam.Map(s, sortRange{job.Device}, beam.ParDo(s, &joinFn{job.Share}, pieces))

	parts := beam.ParDo(s, &writeFn{job.Out}, sorted)
	last := inputs[len(inputs)-1]
	beam.ParDo0(s, &publishFn{job.Out, last.First + last.Count}, beam.Impulse(s), beam.SideInput{Input: samples}, beam.SideInput{Input: parts})
	return nil
}

func init() { gearsbeam.Register[sortRange]() }

type sortRange struct{ Device gears.Device }

func (p sortRange) Run(ctx context.Context, s *gears.Scope, in keys) (keys, error) {
	a := in.Copy(s)
	bitonic.SortOn(s, a, p.Device)
	return gearsbeam.Take(ctx, a)
}
