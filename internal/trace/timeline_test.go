package trace_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
	"github.com/gogears/gogears/internal/trace"
)

// bars returns "title on track" for each bar, and checks that none overlap.
func bars(t *testing.T, got *trace.Trace) (titles []string) {
	tracks, freeAt := map[int]string{}, map[int]float64{}
	for _, e := range trace.Parse(t, got.Text(t, trace.JSON)) {
		if e.Name == "thread_name" {
			tracks[e.Tid] = e.Args.Name
		} else if e.Ph == "X" {
			if e.Ts < freeAt[e.Tid]-0.0005 {
				t.Errorf("%+v overlaps the bar before it", e)
			}
			titles, freeAt[e.Tid] = append(titles, e.Name+" on "+tracks[e.Tid]), e.Ts+e.Dur
		}
	}
	return titles
}

func TestGearsThatRanTogetherShareABar(t *testing.T) {
	gpu := func(streamBytes int, options ...cudaworker.Option) []gears.Option {
		patient := func(s *cuda.Settings) { s.Eager, s.Linger, s.StreamBytes = true, time.Minute, streamBytes }
		return []gears.Option{gears.WithPreferred(gears.GPU), cudaworker.Required(append(options, simcuda.New(simcuda.Config{}).Option(), patient)...)}
	}
	for name, test := range map[string]struct {
		options      []gears.Option
		bar, summary string
	}{
		"CPU fusion": {nil, `^Saxpy ×4 on worker`, `\nSaxpy +CPU +4 `},
		"GPU fusion": {gpu(0), `^Saxpy ×[34] on stream \d`, `\nSaxpy +GPU 1 +4 .* 16 KiB +8 KiB\n`},
		"streaming":  {gpu(512), `^Saxpy ×4 on streamed`, `\nSaxpy +GPU 1 +4 .* 16 KiB +8 KiB\n`},
		"a ring":     {gpu(0, cudaworker.MemoryLimit(6000)), `^Saxpy ×4 on streamed`, `\nSaxpy +GPU 1 +4 .* 16 KiB +8 KiB\n`},
	} {
		t.Run(name, func(t *testing.T) {
			got := record(t, func(rt *gears.Runtime) {
				const n = 2048
				x, y := gears.FromSlice(rt, make([]float32, n)), gears.FromSlice(rt, make([]float32, n))
				// Children are all linked before the first starts.
				rt.Go(gears.Func("parent", func(c *gears.Context) error {
					for range 4 {
						c.Go(kernels.SaxpyGear(2, x, y).Iterate(n))
					}
					return nil
				}, x.In(), y.InOut()))
				_, err := y.Get(t.Context())
				must(t, err)
			}, test.options...)
			if titles := bars(t, got); !slices.ContainsFunc(titles, regexp.MustCompile(test.bar).MatchString) {
				t.Errorf("the bars are %q", titles)
			}
			if summary := got.Text(t, trace.Summary); !regexp.MustCompile(test.summary).MatchString(summary) {
				t.Error(summary)
			}
		})
	}
}
