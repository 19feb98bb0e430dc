package cases

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

// BenchmarkPaced is gpu/auto/warm with no GPU: a driver keeps an H100's pace, and so
// computes no results. "ratio" is the better single kind's time over that of placement.
func BenchmarkPaced(b *testing.B) {
	var runtimes [3]*gears.Runtime
	for d := range runtimes {
		rt, err := startPreferring(gears.Device(d), simcuda.NewPaced().Option())
		if err != nil {
			b.Fatal(err)
		}
		defer rt.Close()
		runtimes[d] = rt
	}
	for _, w := range autoWorks {
		sizes, _ := w.sizes(10, 12, 14, 16, 18, 20, 22)
		for _, size := range sizes {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				e := w.errand(size, w.problem(size, 1).Input)
				var medians [3]float64
				for d, rt := range runtimes {
					medians[d] = medianRun(b, e, rt, gears.Device(d))
					b.ReportMetric(medians[d], "ns/"+gears.Device(d).String())
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(min(medians[gears.CPU], medians[gears.GPU])/medians[gears.Anywhere], "ratio")
			})
		}
	}
}

func medianRun(b *testing.B, e errand, rt *gears.Runtime, preferred gears.Device) float64 {
	trial, err := e.practised(rt, preferred)
	var times []float64
	for began := time.Now(); err == nil && (len(times) < 9 || time.Since(began) < 20*time.Millisecond); {
		e.reset()
		start := time.Now()
		err = trial.Start()
		times = append(times, float64(time.Since(start)))
	}
	if err != nil {
		b.Fatal(err)
	}
	if err := trial.Close(); err != nil {
		b.Fatal(err)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func TestErrandsAreRightWarmAndCold(t *testing.T) {
	const size = 64
	for _, w := range autoWorks {
		problem := w.problem(size, 1)
		for _, open := range []harness.Opener{w.warm(gears.CPU), w.cold(gears.Anywhere)} {
			trial, err := open(size, problem.Input)
			if err != nil {
				t.Fatal(err)
			}
			err = errors.Join(trial.Reset(), trial.Start())
			result, _ := trial.Result()
			if err := errors.Join(err, problem.Check(result)); err != nil {
				t.Errorf("%s: %v", w.name, err)
			}
		}
	}
}
