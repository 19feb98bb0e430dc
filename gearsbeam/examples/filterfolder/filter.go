// Package filterfolder runs the FFT high-pass filter over a folder of pictures. A file that is
// no good picture is reported in the manifest, and the rest go on.
package filterfolder

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// A Job is one run over a folder.
type Job struct {
	// In is a folder of PGM, PNG and JPEG files.
	In string
	// Out gets NAME.png for each good picture NAME.
	Out files.Output
	// Cutoff is in cycles a pixel.
	Cutoff float64
	Device gears.Device
}

// Add puts the job in a pipeline.
func Add(ctx context.Context, s beam.Scope, job Job) error {
	if job.Cutoff < 0 || math.IsNaN(job.Cutoff) || math.IsInf(job.Cutoff, 0) {
		return fmt.Errorf("the cutoff must be a number from zero up, not %v", job.Cutoff)
	}
	names, err := files.List(ctx, job.In)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%s is no folder with files in it", job.In)
	}
	s = s.Scope("filterfolder")
	pictures, bad := beam.ParDo2(s, &readFn{job.In}, beam.Reshuffle(s, beam.CreateList(s, names)))
	filtered := gearsbeam.Map(s, filter{job.Cutoff, job.Device}, pictures)
	good := beam.ParDo(s, &writeFn{job.Out}, filtered)
	beam.ParDo0(s, &publishFn{job.Out, len(names)}, beam.Impulse(s), beam.SideInput{Input: beam.Flatten(s, good, bad)})
	return nil
}

func init() { gearsbeam.Register[filter]() }

type filter struct {
	Cutoff float64
	Device gears.Device
}

func (p filter) Run(ctx context.Context, s *gears.Scope, levels gearsbeam.Array[uint16]) (gearsbeam.Array[uint8], error) {
	// Picture takes its slice over, and the element's is not ours to give.
	size := levels.Shape()
	magnitudes, err := highpass.Picture(s, slices.Clone(levels.Values()), size.X, size.Y, p.Cutoff, p.Device)
	if err != nil {
		return gearsbeam.Array[uint8]{}, err
	}
	return gearsbeam.Take(ctx, magnitudes)
}
