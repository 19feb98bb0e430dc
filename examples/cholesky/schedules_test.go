package main

import (
	"context"
	"testing"

	"github.com/gogears/gogears/examples/cholesky/tiled"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	const n = 8
	residual := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (float64, error) {
		m := random(rt, n, 3)
		if err := tiled.Factor(rt, m, gears.Anywhere); err != nil {
			return 0, err
		}
		return check(ctx, m, n)
	}, gearstest.Failures(), gearstest.Runs(20))
	if !(residual < 10) {
		t.Errorf("the residual is %g", residual)
	}
}
