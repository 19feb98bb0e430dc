package harness

import (
	"math"
	"testing"
)

func TestHalfway(t *testing.T) {
	for want, points := range map[float64][]point{
		200: {{1600, 0.9}, {400, 0.6}, {100, 0.4}, {25, 0.1}},
		100: {{1600, 0.9}, {400, 0.3}, {100, 0.5}, {25, 0.1}},
		400: {{1600, 0.9}, {400, 0.6}},
		800: {{800, 0.4}, {400, 0.3}},
	} {
		if got := halfway(points); math.Abs(got-want) > 1e-6 {
			t.Errorf("got %v from %v, want %v", got, points, want)
		}
	}
}
