package gearsbeam

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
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

// A source is a PCollection<KV<id, coded Array>>. The id is random, since a worker process
// may outlive a pipeline.
type source struct {
	id    string
	coded beam.PCollection
}

// NewConstant makes a Constant of a bounded PCollection<Array[T]>, which must turn out to have
// one element. For values at hand, that is beam.Create(s, ArrayOf(values)).
func NewConstant[T Number](s beam.Scope, array beam.PCollection) Constant[T] {
	if want := reflect.TypeFor[Array[T]](); array.Type().Type() != want {
		panic(fmt.Sprintf("gearsbeam: a Constant is made of one %v, but the PCollection holds %v", want, array.Type()))
	}
	s = s.Scope("gearsbeam.NewConstant")
	id := rand.Text()
	coded := beam.ParDo(s, &codeFn{ID: id}, array)
	// Otherwise each window would have its own value, and the first to be fetched would serve all.
	return Constant[T]{from: source{id, beam.WindowInto(s, window.NewGlobalWindows(), coded)}}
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
	decode(rt *gears.Runtime, name string, next func(*[]byte) bool) (gears.Data, error)
	bind(gears.Data)
}

func (c *Constant[T]) source() source { return c.from }

func (c *Constant[T]) bind(data gears.Data) { c.data, _ = data.(*gears.Array[T]) }

func (*Constant[T]) decode(rt *gears.Runtime, name string, next func(*[]byte) bool) (gears.Data, error) {
	var coded []byte
	if !next(&coded) {
		return nil, errors.New("its PCollection is empty")
	}
	if next(new([]byte)) {
		return nil, errors.New("its PCollection has more than one element")
	}
	a, err := decode[T](bytes.NewReader(coded))
	if err != nil {
		return nil, err
	}
	return a.Gear(rt.Scope).Named(name), nil
}

// gather makes one side input of a program's constants, and returns their ids by field.
func gather(s beam.Scope, constants map[string]source) (map[string]string, beam.SideInput) {
	ids := map[string]string{}
	var all []beam.PCollection
	for _, field := range slices.Sorted(maps.Keys(constants)) {
		c := constants[field]
		if ids[field] = c.id; !slices.Contains(all, c.coded) {
			all = append(all, c.coded)
		}
	}
	return ids, beam.SideInput{Input: beam.Flatten(s, all...)}
}

func init() { register.DoFn1x3[beam.X, string, []byte, error](&codeFn{}) }

// codeFn gives constants of all types one form.
type codeFn struct{ ID string }

func (fn *codeFn) ProcessElement(element beam.X) (string, []byte, error) {
	var coded bytes.Buffer
	a, _ := element.(interface{ encode(io.Writer) error })
	err := a.encode(&coded)
	return fn.ID, coded.Bytes(), err
}
