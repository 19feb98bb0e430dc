package cudaworker_test

import (
	"slices"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

func TestASnapshotShowsWhatAGPUHas(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{})
	a := gears.NewArray[int32](r, 1).Named("a")
	r.Go(add(a, a, 1))
	r.must(r.Wait(r.ctx))
	shows := func(want ...gears.Activity) {
		r.await(gears.Snapshot{Gears: want}.String(), func() bool { return slices.Equal(r.Snapshot().Gears, want) })
	}

	resume := sim.Pause()
	defer resume()
	r.Go(add(a, a, 1))
	r.Go(gears.Func("look", func(*gears.Context) error { return nil }, a.In()))
	shows(gears.Activity{Gear: "add", State: gears.Launched},
		gears.Activity{Gear: "look", State: gears.Waiting, For: `gear "add"`, Data: `data gear "a" ([]int32)`})
	resume()

	release := make(chan struct{})
	defer close(release)
	r.Go(cudaworker.Library("library", func(*cudaworker.Call) error { <-release; return nil }).With(a.InOut()))
	shows(gears.Activity{Gear: "library", State: gears.Loading})
}
