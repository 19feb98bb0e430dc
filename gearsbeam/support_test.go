package gearsbeam

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

func TestMain(m *testing.M) {
	beam.Init()
	log.SetupLogging("error", "text")
	os.Exit(m.Run())
}

type floats = Array[float32]

func of(values ...float32) floats { return ArrayOf(values) }

func init() { Register[add]() }

// add adds both constants to a batch. A Fault makes it misbehave.
type add struct {
	A, B  Constant[float32]
	Fault string
}

func adding(values ...float32) add { return add{A: ConstantOf(values), B: ConstantOf(values)} }

func (p add) Run(ctx context.Context, s *gears.Scope, in floats) (floats, error) {
	sum := in.Copy(s)
	s.Go(kernels.SaxpyGear(1, p.A.Gear(), sum).Iterate(in.Len()))
	s.Go(kernels.SaxpyGear(1, p.B.Gear(), sum).Iterate(in.Len()))
	switch p.Fault {
	case "input":
		s.Go(kernels.SaxpyGear(1, sum, in.Gear(s)).Iterate(in.Len()))
	case "constant":
		s.Go(kernels.SaxpyGear(1, sum, p.A.Gear()).Iterate(in.Len()))
	case "range":
		s.Go(kernels.SaxpyGear(1, sum, gears.NewArray[float32](s, 1)).Iterate(in.Len()))
	case "panic":
		in.Gear(s)
		panic("planted")
	}
	return Take(ctx, sum)
}

// onSimulatedGPU gives the process a new runtime for the length of a test.
func onSimulatedGPU(t *testing.T) (*gears.Runtime, *simcuda.Device) {
	t.Helper()
	sim := simcuda.New(simcuda.Config{})
	process.Lock()
	old, options := process.rt, process.options
	process.rt, process.options = nil, []gears.Option{cudaworker.IfPresent(sim.Option()), gears.WithPreferred(gears.GPU)}
	process.Unlock()
	reported.Stats = gears.Stats{}
	rt, err := Runtime()
	must(t, err)
	t.Cleanup(func() {
		_ = rt.Close() // a test may have ended the GPU
		process.Lock()
		defer process.Unlock()
		if process.rt, process.options, reported.Stats = old, options, (gears.Stats{}); old != nil {
			reported.Stats = old.Stats()
		}
	})
	return rt, sim
}

// execute runs a pipeline on embedded Prism, and returns the totals of our counters.
func execute(t *testing.T, build func(beam.Scope)) (map[string]int64, error) {
	pipeline, s := beam.NewPipelineWithRoot()
	build(s)
	result, err := prism.Execute(t.Context(), pipeline)
	if err != nil {
		return nil, err
	}
	totals := map[string]int64{}
	for _, c := range result.Metrics().AllMetrics().Counters() {
		if c.Namespace() == Namespace {
			totals[c.Name()] += c.Result()
		}
	}
	for _, d := range result.Metrics().AllMetrics().Distributions() {
		totals[d.Name()] = max(totals[d.Name()], d.Result().Max)
	}
	return totals, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantWords(t *testing.T, got any, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), words) {
		t.Errorf("got %v, want %q in it", got, words)
	}
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
