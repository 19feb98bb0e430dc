package gearsbeam

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/batch"

	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
)

func init() {
	Register[squares]()
	Register[awkward]()
	register.Function1x3(stamp)
	register.Function3x1(describe)
}

type squares struct{}

func (squares) Run(ctx context.Context, s *gears.Scope, values []float32) (float32, error) {
	// Two data gears of one slice, as two bundles might make.
	in, total := ArrayOf(values), gears.NewValue[float32](s, 0)
	s.Go(kernels.DotGear(in.Gear(s), in.Gear(s), total).Iterate(in.Len()))
	return total.Get(ctx)
}

func stamp(v float32) (beam.EventTime, string, float32) {
	return mtime.FromMilliseconds(int64(v) * 1000), fmt.Sprint("odd=", int(v)%2), v
}

func describe(w beam.Window, key string, v float32) string {
	return fmt.Sprint(w.MaxTimestamp().Milliseconds()+1, " ", key, " ", v)
}

func TestBatchesKeepTheirKeysAndWindows(t *testing.T) {
	_, err := execute(t, func(s beam.Scope) {
		values := beam.ParDo(s, stamp, beam.CreateList(s, []float32{1, 2, 3, 11}))
		batches := batch.GroupIntoBatches(s, batch.Params{BatchSize: 100}, beam.WindowInto(s, window.NewFixedWindows(10*time.Second), values))
		got := beam.ParDo(s, describe, Map(s, squares{}, batches))
		passert.Equals(s, beam.WindowInto(s, window.NewGlobalWindows(), got), "10000 odd=1 10", "10000 odd=0 4", "20000 odd=1 121")
	})
	must(t, err)
}

func TestAGearsFailureFailsThePipeline(t *testing.T) {
	program := adding(1, 1)
	program.Fault = "range"
	_, err := execute(t, func(s beam.Scope) { Map(s, program, beam.Create(s, of(1, 2))) })
	wantWords(t, err, "gearsbeam.add: gear")
}

// instance is a DoFn as a worker makes it. Prism does not retry, so these tests do.
func instance(t *testing.T, program add) *mapFn {
	settings, constants, err := pack(reflect.ValueOf(program))
	must(t, err)
	fn := &mapFn{Program: nameOf(reflect.TypeFor[add]()), Settings: settings, Constants: constants}
	must(t, fn.Setup())
	return fn
}

func wantSum(t *testing.T, program add, element floats, want ...float32) {
	t.Helper()
	_, out, err := instance(t, program).ProcessElement(t.Context(), 0, element)
	if got, _ := out.(floats); err != nil || !slices.Equal(got.Values(), want) {
		t.Errorf("got %v, %v; want %v", out, err, want)
	}
}

func TestARetryGivesTheSameOutput(t *testing.T) {
	retry := func(t *testing.T) {
		good, element := adding(10, 20), of(1, 2)
		for fault, words := range map[string]string{"input": "read-only", "constant": `"A" ([]float32) is read-only`, "range": "out of range", "panic": "planted"} {
			bad := good
			bad.Fault = fault
			wantWords(t, panicOf(func() {
				_, _, err := instance(t, bad).ProcessElement(t.Context(), 0, element)
				panic(err)
			}), words)
			wantSum(t, good, element, 21, 42)
		}
	}
	t.Run("cpu", retry)
	t.Run("gpu", func(t *testing.T) {
		onSimulatedGPU(t)
		retry(t)
	})
}

func TestARetryAfterTheGPUIsLostRunsOnTheCPU(t *testing.T) {
	_, sim := onSimulatedGPU(t)
	program, element := adding(10, 20), of(1, 2)
	wantSum(t, program, element, 21, 42)
	sim.Kill()
	_, _, err := instance(t, program).ProcessElement(t.Context(), 0, element)
	wantWords(t, err, gears.ErrDeviceLost.Error())
	wantSum(t, program, element, 21, 42)
}

type awkward struct {
	Scale  float64
	Table  floats
	Nested []Constant[float32]
	hidden int
}

func (awkward) Run(_ context.Context, _ *gears.Scope, in floats) (floats, error) { return in, nil }

type unregistered struct{ awkward }

func TestMisuseIsNamed(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	batches := beam.Create(s, of(1))
	for words, misuse := range map[string]func(){
		"unregistered is not registered":  func() { Map(s, unregistered{}, batches) },
		"pass a struct":                   func() { Map(s, &awkward{}, batches) },
		"but the PCollection holds int":   func() { Map(s, awkward{}, beam.Create(s, 1)) },
		"NaN":                             func() { Map(s, awkward{Scale: math.NaN()}, batches) },
		"make it a Constant":              func() { Map(s, awkward{Table: of(1)}, batches) },
		"field Nested would not reach":    func() { Map(s, awkward{Nested: []Constant[float32]{adding(1).A}}, batches) },
		"not exported":                    func() { Map(s, awkward{hidden: 1}, batches) },
		"field A is not set":              func() { Map(s, add{}, batches) },
		"made of one gearsbeam.Array[int": func() { ConstantFrom[int32](s, batches) },
		"only in Run":                     func() { adding(1).A.Gear() },
		"after beam.Init":                 Register[unregistered],
		"before beam.Init":                func() { Configure() },
		"no GPU model":                    func() { RequestGPU("l4;count:8") },
	} {
		wantWords(t, panicOf(misuse), words)
	}
}
