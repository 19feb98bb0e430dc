package gearsbeam

import (
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
)

// Map runs the program on each element of a PCollection<In>, and returns a PCollection<Out>.
// Given a PCollection<KV<K, In>>, it keeps the keys. Like Beam's own transforms, it panics
// if the pipeline is put together wrongly.
func Map[In, Out any](s beam.Scope, program Program[In, Out], elements beam.PCollection) beam.PCollection {
	t := reflect.TypeOf(program)
	if t == nil || kinds[nameOf(t)].program != t {
		panic(fmt.Sprintf("gearsbeam: %v is not registered; pass a struct, and call gearsbeam.Register for it in an init function", t))
	}
	keyed, held := typex.IsKV(elements.Type()), elements.Type()
	if keyed {
		held = held.Components()[1]
	}
	if in := reflect.TypeFor[In](); held.Type() != in {
		panic(fmt.Sprintf("gearsbeam: %v takes %v, but the PCollection holds %v", t, in, held))
	}
	settings, constants, err := pack(reflect.ValueOf(program))
	if err != nil {
		panic(fmt.Sprintf("gearsbeam: %v: %v", t, err))
	}

	s = s.Scope("gearsbeam.Map(" + t.String() + ")")
	if !keyed {
		elements = beam.AddFixedKey(s, elements)
	}
	fn := mapFn{Program: nameOf(t), Settings: settings, Constants: constants}
	out := beam.TypeDefinition{Var: beam.ZType, T: reflect.TypeFor[Out]()}
	if sides := sidesOf(constants); len(sides) == 0 {
		elements = beam.ParDo(s, &fn, elements, out)
	} else {
		elements = beam.ParDo(s, &mapWithSideFn{fn}, elements, beam.SideInput{Input: beam.Flatten(s, sides...)}, out)
	}
	if !keyed {
		elements = beam.DropKey(s, elements)
	}
	return elements
}
