package gearsbeam

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gears"
)

func init() {
	register.DoFn3x3[context.Context, beam.X, beam.Y, beam.X, beam.Z, error](&mapFn{})
	register.DoFn4x3[context.Context, beam.X, beam.Y, sideInput, beam.X, beam.Z, error](&mapWithSideFn{})
	register.Iter1[[]byte]()
}

// mapFn runs a Program. Beam gives each instance one bundle at a time.
type mapFn struct {
	Program, Settings string
	Constants         map[string]source // by field

	kind    kind
	program reflect.Value
	rt      *gears.Runtime
}

func (fn *mapFn) Setup() (err error) {
	var ok bool
	if fn.kind, ok = kinds[fn.Program]; !ok {
		return fmt.Errorf("gearsbeam: %s is not registered in the worker's binary", fn.Program)
	}
	fn.program = reflect.New(fn.kind.program).Elem()
	if err := json.Unmarshal([]byte(fn.Settings), fn.program.Addr().Interface()); err != nil {
		return fmt.Errorf("gearsbeam: %v: %w", fn.kind.program, err)
	}
	fn.rt, err = Runtime()
	return err
}

func (fn *mapFn) ProcessElement(ctx context.Context, key beam.X, in beam.Y) (beam.X, beam.Z, error) {
	out, err := fn.process(ctx, in, nil)
	return key, out, err
}

// process borrows the constants for one element, not for a bundle: a bundle that fails is never finished.
func (fn *mapFn) process(ctx context.Context, in any, side sideInput) (any, error) {
	for name, from := range fn.Constants {
		field := fn.program.FieldByName(name)
		c, _ := field.Addr().Interface().(constant)
		r := borrow(from.ID)
		defer r.giveBack()
		defer field.SetZero()
		data, err := r.load(func() (gears.Data, error) {
			coded, err := from.fetch(side)
			if err != nil {
				return nil, err
			}
			constantLoads.Inc(ctx, 1)
			return c.decode(fn.rt, name, coded)
		})
		if err != nil {
			return nil, fmt.Errorf("gearsbeam: %v: the constant %s: %w", fn.kind.program, name, err)
		}
		c.bind(data)
	}

	s := fn.rt.NewScope(ctx)
	defer report(ctx, fn.rt)
	defer s.Close() // after an error or a panic, which is then the one that counts
	out, err := fn.kind.run(ctx, s, fn.program.Interface(), in)
	if err == nil {
		err = cmp.Or(s.Wait(ctx), s.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("gearsbeam: %v: %w", fn.kind.program, err)
	}
	return out, nil
}

// mapWithSideFn is apart from mapFn because some runners end a fused stage before any side input.
type mapWithSideFn struct{ Map mapFn }

func (fn *mapWithSideFn) Setup() error { return fn.Map.Setup() }

func (fn *mapWithSideFn) ProcessElement(ctx context.Context, key beam.X, in beam.Y, side sideInput) (beam.X, beam.Z, error) {
	out, err := fn.Map.process(ctx, in, side)
	return key, out, err
}
