package main

import (
	"math"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/examples/nbody/gravity"
	"github.com/gogears/gogears/gears"
)

func apart(a, b gravity.Vector) float64 {
	return math.Hypot(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)), float64(a.Z-b.Z))
}

func TestStepsAgreeWithPlainGo(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for _, n := range []int{0, 1, 2, 33, 301} {
			places, speeds := gravity.Disc(n)
			bodies, velocities := gears.FromSlice(rt, places), gears.FromSlice(rt, speeds)
			want, wantSpeeds := gravity.Disc(n)
			for range 3 {
				gravity.Step(rt, 0.01, bodies, velocities)
				gravity.PlainStep(0.01, want, wantSpeeds)
			}
			got, err := bodies.Take(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for i := range want {
				if !(apart(got[i].At, want[i].At) < 1e-6) {
					t.Fatalf("body %d of %d is at %v, want %v", i, n, got[i].At, want[i].At)
				}
			}
		}
	})
}

// Two equal masses 2 apart circle at speed 1/2 if each has mass 1, and take 4π to come round.
func TestTwoBodiesKeepKeplersPeriod(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		bodies := gears.FromSlice(rt, []gravity.Body{{At: gravity.Vector{X: 1}, Mass: 1}, {At: gravity.Vector{X: -1}, Mass: 1}})
		velocities := gears.FromSlice(rt, []gravity.Vector{{Y: 0.5}, {Y: -0.5}})
		for range 500 {
			gravity.Step(rt, 4*math.Pi/500, bodies, velocities)
		}
		got, err := bodies.Take(t.Context())
		if err != nil || !(apart(got[0].At, gravity.Vector{X: 1}) < 0.01) {
			t.Error(got, err)
		}
	})
}

func TestCommand(t *testing.T) {
	if r := clitest.Run(run, "", "-n", "100", "-steps", "5", "-device", "cpu"); r.Code != 0 || !strings.Contains(r.Stdout, "100 bodies kept") {
		t.Errorf("%+v", r)
	}
}
