package main

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
)

type floats = gearsbeam.Array[float32]

func init() {
	gearsbeam.Configure() // no GPU, as on the other side
	gearsbeam.Register[score]()
	register.Function2x0(produceArrays)
	register.Function2x0(consumeArray)
	register.Emitter1[floats]()
}

func withAdapter(s beam.Scope, pass passage) beam.PCollection {
	in := pass(s, beam.ParDo(s, produceArrays, beam.Impulse(s)))
	return beam.ParDo(s, consumeArray, pass(s, gearsbeam.Map(s, score{gearsbeam.ConstantOf(weights)}, in)))
}

type score struct{ Weights gearsbeam.Constant[float32] }

func (p score) Run(ctx context.Context, s *gears.Scope, x floats) (floats, error) {
	return gearsbeam.Take(ctx, spawn(s, x.Gear(s), p.Weights.Gear()))
}

func produceArrays(_ []byte, emit func(floats)) {
	produce(func(x []float32) { emit(gearsbeam.ArrayOf(x)) })
}

func consumeArray(scores floats, _ func([]byte)) { consume(scores.Values()) }
