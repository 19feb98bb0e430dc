package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

func TestCommand(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		for n, rows := range map[string]int{"0": 0, "1": 1, "20001": maxSimulated} {
			r := clitest.Run(run, "", "-n", n, "-device", device)
			if r.Code != 0 || !strings.HasPrefix(r.Stdout, "priced "+n+" options") || strings.Count(r.Stdout, "±") != 2*rows {
				t.Errorf("-n %s: got %+v", n, r)
			}
		}
	})
}

func TestChecksNoticeAWrongPrice(t *testing.T) {
	rt, err := gears.New()
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	b := randomBook(1)
	if err := b.price(t.Context(), rt, gears.CPU); err != nil {
		t.Fatal(err)
	}
	batches, err := b.simulate(t.Context(), rt, gears.CPU)
	if err != nil {
		t.Fatal(err)
	}
	for _, prices := range [][]float32{b.call, b.put} {
		right := slices.Clone(prices)
		for _, c := range []struct {
			off                 float32
			formula, simulation bool
		}{{0, true, true}, {0.001, false, true}, {1, false, false}, {float32(math.NaN()), false, false}} {
			prices[0] += c.off
			_, formula := b.checkFormula()
			simulation := b.checkSimulation(0, batches)
			if (formula == nil) != c.formula || (simulation == nil) != c.simulation {
				t.Errorf("off by %v: the checks say %v and %v", c.off, formula, simulation)
			}
			copy(prices, right)
		}
	}
}
