package corpus

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestLoopsAndSwitches(t *testing.T) { agree(t, loops, loopsGear) }

func TestVariablesThatOutliveTheirCall(t *testing.T) { agree(t, lifetimes, lifetimesGear) }

func TestAggregatesMethodsAndClosures(t *testing.T) {
	// The fields of body are not all exported, so random values cannot fill it.
	in, want := difftest.Values[[6]uint8](size, 1), make([]body, size)
	for x := range want {
		aggregates(gears.Index{X: x}, in, want, 3)
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		out := gears.NewArray[body](s, size)
		s.Go(aggregatesGear(gears.FromSlice(s, in), out, 3).Iterate(size).On(device))
		difftest.Equal(t, take(t, out), want)
	})
}

func take[T any](t *testing.T, a *gears.Array[T]) []T {
	t.Helper()
	values, err := a.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestSlicing(t *testing.T) {
	for n, panics := range map[int]bool{-1: true, 0: true, 2: false, 10: false, 11: true} {
		if difftest.Run(t, slicing, slicingGear, 100, 110, 100, n) != panics {
			t.Errorf("n = %d: want panic %t", n, panics)
		}
	}
}

func TestFailuresNameTheirLine(t *testing.T) {
	cases := [][2]string{
		{"in[len(in)+zero]", "index out of range [9] with length 9"},
		{"in[zero-1]", "index out of range [-1] with length 9"},
		{"/= int32(zero)", "integer divide by zero"},
		{"<<= zero - 3", "negative shift amount -3"},
		{"i.X : zero+2", "slice bounds out of range [5:2]"},
		{"panic(", "five {a}"},
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		for n, c := range cases {
			out := gears.NewArray[int32](s, 9)
			s.Go(failingGear(gears.NewArray[int32](s, 9), out, n).Iterate(9).On(device))
			err := out.Wait(t.Context())
			match := regexp.MustCompile(`control\.go:(\d+): (.*)`).FindStringSubmatch(fmt.Sprint(err))
			if !errors.Is(err, gears.ErrPanic) || match == nil || match[2] != c[1] || !strings.Contains(sourceLine(t, match[1]), c[0]) {
				t.Errorf("got %v, want %q at the line of %s", err, c[1], c[0])
			}
		}
	})
}

func sourceLine(t *testing.T, number string) string {
	text, err := gearscFiles.ReadFile("control.go")
	line, _ := strconv.Atoi(number)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n")[line-1]
}

func TestAFailureReachesWhatDependsOnIt(t *testing.T) {
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		a, b, c := gears.NewArray[int32](s, 9), gears.NewArray[int32](s, 9), gears.NewArray[int32](s, 9)
		s.Go(failingGear(gears.NewArray[int32](s, 9), a, 0).Iterate(9).On(device))
		s.Go(orderedGear(a, b).Iterate(9).On(device))
		s.Go(slicingGear(b, c, 2).Iterate(4).On(device))
		var failure *gears.Error
		if err := c.Wait(t.Context()); !errors.As(err, &failure) || failure.Gear != "failing" {
			t.Fatalf("got %v, want the failure of the first gear", err)
		}
	})
}
