package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/cholesky/internal/culib"
	"github.com/gogears/gogears/examples/cholesky/tiled"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
)

func eachDevice(t *testing.T, test func(t *testing.T, name string, device gears.Device, rt *gears.Runtime)) {
	t.Helper()
	clitest.EachDevice(t, func(t *testing.T, name string, rt *gears.Runtime) {
		if name == "cpu" {
			test(t, name, gears.CPU, rt)
			return
		}
		gputest.Need(t, culib.Load())
		test(t, name, gears.GPU, rt)
	})
}

func TestTheResidualIsSmallAtAnyShape(t *testing.T) {
	eachDevice(t, func(t *testing.T, name string, _ gears.Device, _ *gears.Runtime) {
		for _, args := range []string{"-n 0", "-n 1", "-n 200 -tile 37", "-n 128 -tile 32", "-n 50 -tile 999", "-n 9 -tile 1"} {
			if got := clitest.Run(run, "", strings.Fields(args+" -device "+name)...); got.Code != 0 || !strings.Contains(got.Stdout, "residual") {
				t.Errorf("%s: %+v", args, got)
			}
		}
	})
}

// plant adds to the last element of the first row of a tile.
func plant(rt *gears.Runtime, t *gears.Array[float64], by float64) {
	rt.Go(gears.Func("plant", func(c *gears.Context) error { t.Write(c)[t.Shape().X-1] += by; return nil }, t.InOut()))
}

func TestAWrongFactorIsNoticed(t *testing.T) {
	eachDevice(t, func(t *testing.T, _ string, device gears.Device, rt *gears.Runtime) {
		m := random(rt, 100, 30)
		if err := tiled.Factor(rt, m, device); err != nil {
			t.Fatal(err)
		}
		plant(rt, m.Tiles[1][2], 1e-9)
		if _, err := check(t.Context(), m, 100); err == nil || !strings.Contains(err.Error(), "wrong") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAMatrixWithNoFactorFailsEveryTile(t *testing.T) {
	eachDevice(t, func(t *testing.T, _ string, device gears.Device, rt *gears.Runtime) {
		m := random(rt, 100, 30)
		plant(rt, m.Tiles[2][2], 1000)
		if err := tiled.Factor(rt, m, device); err != nil {
			t.Fatal(err)
		}
		if err := m.Tiles[0][1].Wait(t.Context()); !errors.Is(err, tiled.ErrNotPositive) || !strings.Contains(err.Error(), "from 60") {
			t.Errorf("got %v", err)
		}
	})
}

func TestBadFlags(t *testing.T) {
	for _, args := range []string{"-tile 0", "-tile -4", "-n 1000 -tile 2", "-n 200000"} {
		if got := clitest.Run(run, "", strings.Fields(args+" -device cpu")...); got.Code != 2 {
			t.Errorf("%s: %+v", args, got)
		}
	}
}
