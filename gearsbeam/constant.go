package gearsbeam

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gears"
)

// A Constant is an Array that every run of a [Program] reads. Make it a field of the program.
//
// A worker process fetches it once, for all its bundles and transforms. It then stays where
// gears have used it, on the host and the GPU, until none has for five minutes.
type Constant[T Number] struct {
	from source          // while the pipeline is put together
	data *gears.Array[T] // during Run
}

// A source says where workers find a constant: in Coded, or else in a side input.
type source struct {
	ID    string // random, since a worker process may outlive a pipeline
	Coded []byte
	side  beam.PCollection // of KV<ID, coded Array>
}

// ConstantOf makes a Constant of a copy of values at hand. They travel in the pipeline's description,
// whose size a runner may limit to some megabytes. Shapes are as for [ArrayOf].
func ConstantOf[T Number](values []T, shape ...int) Constant[T] {
	coded, err := ArrayOf(values, shape...).coded()
	if err != nil {
		panic(err)
	}
	return Constant[T]{from: source{ID: rand.Text(), Coded: coded}}
}

// ConstantFrom makes a Constant of a bounded PCollection<Array[T]>, which must turn out to have
// one element. It is a side input, so a runner may store the elements that enter the [Map].
func ConstantFrom[T Number](s beam.Scope, array beam.PCollection) Constant[T] {
	if want := reflect.TypeFor[Array[T]](); array.Type().Type() != want {
		panic(fmt.Sprintf("gearsbeam: a Constant is made of one %v, but the PCollection holds %v", want, array.Type()))
	}
	s = s.Scope("gearsbeam.ConstantFrom")
	id := rand.Text()
	coded := beam.ParDo(s, &codeFn{ID: id}, array)
	// Otherwise each window would have its own value, and the first to be fetched would serve all.
	return Constant[T]{from: source{ID: id, side: beam.WindowInto(s, window.NewGlobalWindows(), coded)}}
}

// Gear returns the read-only data gear, which other bundles share: do not Take or Release it.
// It panics outside a program's Run.
func (c Constant[T]) Gear() *gears.Array[T] {
	if c.data == nil {
		panic("gearsbeam: a Constant has a data gear only in Run, as a field of the program")
	}
	return c.data
}

// constant is a *Constant of any type.
type constant interface {
	source() source
	decode(rt *gears.Runtime, name string, coded []byte) (gears.Data, error)
	bind(gears.Data)
}

func (c *Constant[T]) source() source { return c.from }

func (c *Constant[T]) bind(data gears.Data) { c.data, _ = data.(*gears.Array[T]) }

func (*Constant[T]) decode(rt *gears.Runtime, name string, coded []byte) (gears.Data, error) {
	a, err := decode[T](bytes.NewReader(coded))
	if err != nil {
		return nil, err
	}
	return a.Gear(rt.Scope).Named(name), nil
}

// A sideInput gives the coded constants by ID. Being a multimap, it is read only when it is called.
type sideInput = func(string) func(*[]byte) bool

func (from source) fetch(side sideInput) (coded []byte, err error) {
	if from.Coded != nil {
		return from.Coded, nil
	}
	next := side(from.ID)
	if !next(&coded) {
		return nil, errors.New("its PCollection is empty")
	}
	if next(new([]byte)) {
		return nil, errors.New("its PCollection has more than one element")
	}
	return coded, nil
}

// sidesOf returns the PCollections that make up a program's side input.
func sidesOf(constants map[string]source) (sides []beam.PCollection) {
	for _, field := range slices.Sorted(maps.Keys(constants)) {
		if side := constants[field].side; side.IsValid() && !slices.Contains(sides, side) {
			sides = append(sides, side)
		}
	}
	return sides
}

func init() { register.DoFn1x3[beam.X, string, []byte, error](&codeFn{}) }

// codeFn gives constants of all types one form.
type codeFn struct{ ID string }

func (fn *codeFn) ProcessElement(element beam.X) (string, []byte, error) {
	a, _ := element.(interface{ coded() ([]byte, error) })
	coded, err := a.coded()
	return fn.ID, coded, err
}

func (a Array[T]) coded() ([]byte, error) {
	var coded bytes.Buffer
	err := a.encode(&coded)
	return coded.Bytes(), err
}
