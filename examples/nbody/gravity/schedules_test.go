package gravity

import (
	"context"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	_, coverage := gearstest.Enumerate(t, func(ctx context.Context, rt *gears.Runtime) ([]Body, error) {
		b, v := Disc(20)
		bodies, velocities := gears.FromSlice(rt, b), gears.FromSlice(rt, v)
		for range 2 {
			Step(rt, 0.01, bodies, velocities)
		}
		return bodies.Take(ctx)
	})
	if !coverage.Finished {
		t.Error(coverage)
	}
}
