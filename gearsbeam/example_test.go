package gearsbeam_test

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
)

type score struct {
	Scale   float32
	Weights gearsbeam.Constant[float32]
}

func (p score) Run(ctx context.Context, s *gears.Scope, batch gearsbeam.Array[float32]) (gearsbeam.Array[float32], error) {
	sum := batch.Copy(s)
	s.Go(kernels.SaxpyGear(p.Scale, p.Weights.Gear(), sum).Iterate(sum.Len()))
	return gearsbeam.Take(ctx, sum)
}

func init() { gearsbeam.Register[score]() }

func show(a gearsbeam.Array[float32]) { fmt.Println(a.Values()) }

func init() { register.Function1x0(show) }

func Example() {
	beam.Init()
	pipeline, s := beam.NewPipelineWithRoot()

	batches := beam.Create(s, gearsbeam.ArrayOf([]float32{1, 2, 3}), gearsbeam.ArrayOf([]float32{4, 5, 6}))
	weights := gearsbeam.ConstantOf([]float32{10, 20, 30})
	scores := gearsbeam.Map(s, score{Scale: 2, Weights: weights}, batches)

	beam.ParDo0(s, show, scores)
	if _, err := prism.Execute(context.Background(), pipeline); err != nil {
		fmt.Println(err)
	}
	// Unordered output:
	// [21 42 63]
	// [24 45 66]
}
