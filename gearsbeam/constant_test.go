package gearsbeam

import (
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/gogears/gogears/gears"
)

func init() { register.Function3x0(ungroup) }

func ungroup(_ int, next func(*floats) bool, emit func(floats)) {
	for a := (floats{}); next(&a); {
		emit(a)
	}
}

func TestConstantsGoToTheGPUOnceForAllBundles(t *testing.T) {
	const n, stages = 64, 3
	rt, _ := onSimulatedGPU(t)
	all := func(v float32) floats { return ArrayOf(slices.Repeat([]float32{v}, n)) }
	totals, err := execute(t, func(s beam.Scope) {
		program := add{A: ConstantOf(all(10).Values()), B: ConstantFrom[float32](s, beam.Create(s, all(100)))}
		batches := beam.Create(s, all(1), all(2))
		for range stages {
			// Grouping ends the bundle.
			batches = beam.ParDo(s, ungroup, beam.GroupByKey(s, beam.AddFixedKey(s, Map(s, program, batches))))
		}
		passert.Equals(s, batches, all(331), all(332))
	})
	must(t, err)
	for name, want := range map[string]int64{
		"constant_loads": 2, "upload_bytes": 4 * n * (2 + 2*stages), "download_bytes": 4 * n * 2 * stages,
		"gears": 2 * 2 * stages, "launches": rt.Stats().Launches, "device_bytes": 2 * 4 * n,
	} {
		if got := totals[name]; got != want && (name != "device_bytes" || got < want) {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}

func TestAConstantIsOneArray(t *testing.T) {
	for words, arrays := range map[string][]floats{"constant A: its PCollection is empty": {}, "more than one": {of(1), of(2)}} {
		_, err := execute(t, func(s beam.Scope) {
			c := ConstantFrom[float32](s, beam.CreateList(s, arrays))
			Map(s, add{A: c, B: ConstantOf([]float32{1})}, beam.Create(s, of(1)))
		})
		wantWords(t, err, words)
	}
}

// counted stands in for a data gear, which could not be made inside a synctest bubble.
type counted struct {
	gears.Data
	releases *int
}

func (c counted) Release() { *c.releases++ }

func TestOnlyAnIdleConstantIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loads, releases int
		use := func(length, then time.Duration, wantLoads, wantReleases int) {
			t.Helper()
			r := borrow(t.Name())
			_, err := r.load(func() (gears.Data, error) {
				loads++
				return counted{releases: &releases}, nil
			})
			must(t, err)
			time.Sleep(length)
			r.giveBack()
			time.Sleep(then)
			synctest.Wait()
			if loads != wantLoads || releases != wantReleases {
				t.Fatalf("%d loads and %d releases, want %d and %d", loads, releases, wantLoads, wantReleases)
			}
		}
		use(0, idleLimit-1, 1, 0)
		use(2*idleLimit, idleLimit-1, 1, 0)
		use(0, idleLimit, 1, 1)
		use(0, idleLimit, 2, 2)
	})
}

func TestEveryCounterIsAMetric(t *testing.T) {
	for field := range reflect.TypeFor[gears.Stats]().Fields() {
		var stats gears.Stats
		reflect.ValueOf(&stats).Elem().FieldByName(field.Name).SetInt(1e6)
		if stats.DeviceBytes == 0 && !slices.ContainsFunc(counters, func(c counter) bool { return c.of(stats) != 0 }) {
			t.Errorf("Stats.%s has no metric", field.Name)
		}
	}
}
