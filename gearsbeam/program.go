package gearsbeam

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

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
