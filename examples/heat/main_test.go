package main

import (
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

// plainly is the same computation with no tiles and no runtime.
func plainly(side int, tolerance float32) (cells []float32, steps int) {
	n := side + 2
	cells, next := startingPlate(side), startingPlate(side)
	for {
		var change float32
		for y := 1; y <= side; y++ {
			for i := y*n + 1; i <= y*n+side; i++ {
				next[i] = (cells[i-1] + cells[i+1] + cells[i-n] + cells[i+n]) / 4
				change = max(change, next[i]-cells[i])
			}
		}
		cells, next = next, cells
		if steps++; steps%stepsPerRound == 0 && change <= tolerance {
			return cells, steps
		}
	}
}

func wantPlainResult(t *testing.T, rt *gears.Runtime, side, tileSide int, tolerance float32) {
	t.Helper()
	want, wantSteps := plainly(side, tolerance)
	got, steps, err := newPlate(rt, side, tileSide, gears.Anywhere).solve(t.Context(), rt, tolerance)
	if err != nil || steps != wantSteps || !slices.Equal(got, want) {
		t.Fatalf("side %d, tiles of %d: %d steps, want %d; same cells: %v; error: %v", side, tileSide, steps, wantSteps, slices.Equal(got, want), err)
	}
}

func TestTilesChangeNoBit(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		wantPlainResult(t, rt, 1, 1, 0)
		wantPlainResult(t, rt, 9, 4, 0)
		wantPlainResult(t, rt, 75, 33, 0.02)
	})
}

func TestThePlateCrossesTheBusOnce(t *testing.T) {
	sim := simcuda.New(simcuda.Config{})
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option()))
	if err != nil {
		t.Fatal(err)
	}
	const side, bytes = 6, 4 * 8 * 8
	wantPlainResult(t, rt, side, 4, 0.001)
	if s := rt.Stats(); s.Launches == 0 || s.UploadBytes > 2*bytes || s.DownloadBytes > bytes {
		t.Errorf("%+v", s)
	}
	if err := rt.Close(); err != nil || sim.Check() != nil {
		t.Error(err, sim.Check())
	}
}

func TestCommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plate.png")
	if r := clitest.Run(run, "", "-n", "30", "-tile", "16", "-device", "cpu", "-out", path); r.Code != 0 || !strings.Contains(r.Stderr, "on 4 tiles") {
		t.Fatalf("%+v", r)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	img, err := png.Decode(file)
	if err != nil || img.Bounds().Dx() != 32 {
		t.Fatal(img, err)
	}
	glow := func(x, y int) uint32 { r, g, b, _ := img.At(x, y).RGBA(); return r + g + b }
	if heater, middle, corner := glow(1, 16), glow(16, 16), glow(30, 1); heater <= middle || middle <= corner {
		t.Errorf("the glow is %d at the heater, %d in the middle and %d in the far corner", heater, middle, corner)
	}
	for _, flags := range [][]string{{"-n", "0"}, {"-tile", "0"}, {"-tile", "7"}, {"-tolerance", "-1"}, {"-tolerance", "NaN"}} {
		if r := clitest.Run(run, "", append(flags, "-out", path)...); r.Code != 2 || !strings.Contains(r.Stderr, flags[0]) {
			t.Errorf("%v: %+v", flags, r)
		}
	}
}
