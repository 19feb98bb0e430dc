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
	register.DoFn4x3[context.Context, beam.X, beam.Y, func(string) func(*[]byte) bool, beam.X, beam.Z, error](&mapWithConstantsFn{})
	register.Iter1[[]byte]()
}

// mapFn runs a Program. Beam gives each instance one bundle at a time.
type mapFn struct {
	Program, Settings string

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
	s := fn.rt.NewScope(ctx)
	defer report(ctx, fn.rt)
	defer s.Close() // its failures are those that Wait returns, or come after the one that counts

	out, err := fn.kind.run(ctx, s, fn.program.Interface(), in)
	if err == nil {
		err = cmp.Or(s.Wait(ctx), s.Close())
	}
	if err != nil {
		return nil, nil, fmt.Errorf("gearsbeam: %v: %w", fn.kind.program, err)
	}
	return key, out, nil
}

// mapWithConstantsFn is apart from mapFn because a side input makes a runner wait for it,
// and may end a fused stage.
type mapWithConstantsFn struct {
	Map mapFn
	IDs map[string]string // by field
}

func (fn *mapWithConstantsFn) Setup() error { return fn.Map.Setup() }

// ProcessElement borrows the constants for one element, not for a bundle: a bundle that fails
// is never finished. The side input is a multimap, so it is read only when one is missing.
func (fn *mapWithConstantsFn) ProcessElement(ctx context.Context, key beam.X, in beam.Y, side func(string) func(*[]byte) bool) (beam.X, beam.Z, error) {
	for name, id := range fn.IDs {
		field := fn.Map.program.FieldByName(name)
		c, _ := field.Addr().Interface().(constant)
		r := borrow(id)
		defer r.giveBack()
		defer field.SetZero()
		data, err := r.load(func() (gears.Data, error) {
			constantLoads.Inc(ctx, 1)
			return c.decode(fn.Map.rt, name, side(id))
		})
		if err != nil {
			return nil, nil, fmt.Errorf("gearsbeam: %v: the constant %s: %w", fn.Map.kind.program, name, err)
		}
		c.bind(data)
	}
	return fn.Map.ProcessElement(ctx, key, in)
}
