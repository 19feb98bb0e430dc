package main

import (
	"context"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many steps")
	}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]float32, error) {
		cells, _, err := newPlate(rt, 5, 3, gears.Anywhere).solve(ctx, rt, 1)
		return cells, err
	}, gearstest.Failures(), gearstest.Runs(4))
}
