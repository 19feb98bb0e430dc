package main

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gears"
)

// This side is as fast as a DoFn can be. Its elements are bytes that it casts, so it has no coder and
// makes no copy. Its weights are in the process already, and it keeps no metrics.

func init() {
	register.DoFn2x2[context.Context, []byte, []byte, error](&scoreFn{})
	register.Function2x0(produceBytes)
	register.Function2x0(consumeBytes)
	register.Emitter1[[]byte]()
}

func byHand(s beam.Scope, pass passage) beam.PCollection {
	in := pass(s, beam.ParDo(s, produceBytes, beam.Impulse(s)))
	return beam.ParDo(s, consumeBytes, pass(s, beam.ParDo(s, &scoreFn{}, in)))
}

type scoreFn struct {
	rt      *gears.Runtime
	weights *gears.Array[float32]
}

var shared = sync.OnceValues(func() (fn scoreFn, err error) {
	if fn.rt, err = gears.New(); err == nil {
		fn.weights = gears.FromSlice(fn.rt, weights)
	}
	return fn, err
})

func (fn *scoreFn) Setup() (err error) {
	*fn, err = shared()
	return err
}

func (fn *scoreFn) ProcessElement(ctx context.Context, x []byte) ([]byte, error) {
	s := fn.rt.NewScope(ctx)
	defer s.Close()
	scores, err := spawn(s, gears.FromSlice(s, floatsOf(x)), fn.weights).Take(ctx)
	return bytesOf(scores), err
}

func produceBytes(_ []byte, emit func([]byte)) { produce(func(x []float32) { emit(bytesOf(x)) }) }

func consumeBytes(scores []byte, _ func([]byte)) { consume(floatsOf(scores)) }
