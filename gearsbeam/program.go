package gearsbeam

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/gogears/gogears/gears"
)

// A Program turns one element into another with gears. It is a struct. Its fields reach the
// workers as JSON, so they must be exported; a field may also be a [Constant].
type Program[In, Out any] interface {
	// Run has a scope to itself, which is waited for and closed when it returns. An error,
	// or a gear's failure that Run has not had from s.Wait, fails the bundle.
	Run(ctx context.Context, s *gears.Scope, in In) (Out, error)
}

// A kind is a registered Program, with the types erased as they are in Beam.
type kind struct {
	program reflect.Type
	run     func(ctx context.Context, s *gears.Scope, program, in any) (any, error)
}

// kinds is written only before beam.Init.
var kinds = map[string]kind{}

func nameOf(program reflect.Type) string { return program.PkgPath() + "." + program.Name() }

// Register lets workers find a Program, and registers its element types with Beam. Call it
// from an init function:
//
//	func init() { gearsbeam.Register[score]() }
func Register[P Program[In, Out], In, Out any]() {
	t := reflect.TypeFor[P]()
	if t.Kind() != reflect.Struct || t.Name() == "" {
		panic(fmt.Sprintf("gearsbeam: the program %v must be a named struct, with Run on its value", t))
	}
	if beam.Initialized() {
		panic(fmt.Sprintf("gearsbeam: %v is registered after beam.Init, which workers never return from; do it in an init function", t))
	}
	for _, element := range []reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()} {
		for element.Kind() == reflect.Pointer || element.Kind() == reflect.Slice && element.Name() == "" {
			element = element.Elem()
		}
		if element.PkgPath() != "" {
			beam.RegisterType(element)
		}
	}
	kinds[nameOf(t)] = kind{t, func(ctx context.Context, s *gears.Scope, program, element any) (any, error) {
		p, _ := program.(P)
		in, ok := element.(In)
		if !ok {
			return nil, fmt.Errorf("got an element of type %T, not %T", element, in)
		}
		return p.Run(ctx, s, in)
	}}
}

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

// pack splits a program into JSON and its constants, by field. It refuses what JSON would lose,
// which would otherwise be a zero on the workers.
func pack(program reflect.Value) (settings string, constants map[string]source, err error) {
	t := program.Type()
	sent, arrived := reflect.New(t).Elem(), reflect.New(t).Elem()
	sent.Set(program)
	constants = map[string]source{}
	for field, value := range sent.Fields() {
		if !field.IsExported() {
			continue
		}
		if c, ok := value.Addr().Interface().(constant); ok {
			if constants[field.Name] = c.source(); value.IsZero() {
				return "", nil, fmt.Errorf("the field %s is not set; make it with gearsbeam.ConstantOf or ConstantFrom", field.Name)
			}
			value.SetZero()
		}
	}
	text, err := json.Marshal(sent.Interface())
	if err == nil {
		err = json.Unmarshal(text, arrived.Addr().Interface())
	}
	if err != nil {
		return "", nil, fmt.Errorf("its fields must reach the workers as JSON: %w", err)
	}
	for field, value := range sent.Fields() {
		if field.IsExported() && !reflect.DeepEqual(value.Interface(), arrived.FieldByIndex(field.Index).Interface()) {
			return "", nil, fmt.Errorf("the field %s would not reach the workers whole as JSON; an Array goes in a Constant, and that in a field of its own", field.Name)
		}
	}
	if !reflect.DeepEqual(sent.Interface(), arrived.Interface()) {
		return "", nil, fmt.Errorf("a field that is not exported would not reach the workers, which get only %s", text)
	}
	return string(text), constants, nil
}
