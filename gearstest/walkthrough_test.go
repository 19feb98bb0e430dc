package gearstest_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func bill(ctx context.Context, rt *gears.Runtime) (int, error) {
	rate := 0
	price := gears.NewValue(rt, 200)
	rt.Go(gears.Func("look up rate", func(*gears.Context) error {
		rate = 10
		return nil
	}))
	rt.Go(gears.Func("add tax", func(c *gears.Context) error {
		*price.Write(c) += price.Read(c) * rate / 100
		return nil
	}, price.InOut()))
	return price.Get(ctx)
}

func mendedBill(ctx context.Context, rt *gears.Runtime) (int, error) {
	rate := gears.EmptyValue[int](rt)
	price := gears.NewValue(rt, 200)
	rt.Go(gears.Func("look up rate", func(c *gears.Context) error {
		*rate.Write(c) = 10
		return nil
	}, rate.Out()))
	rt.Go(gears.Func("add tax", func(c *gears.Context) error {
		*price.Write(c) += price.Read(c) * rate.Read(c) / 100
		return nil
	}, price.InOut(), rate.In()))
	return price.Get(ctx)
}

func checkBill(t testing.TB, bill gearstest.Program[int]) {
	if got := gearstest.Check(t, bill); got != 220 {
		t.Errorf("the bill is %d", got)
	}
}

func TestBill(t *testing.T) {
	checkBill(t, mendedBill)
	page, err := os.ReadFile("../docs/testing.md")
	if report := finds(t, "depends on the schedule", bill); err != nil || !strings.Contains(string(page), report) {
		t.Errorf("docs/testing.md does not have this report: %v", err)
	}
}

func TestEveryOrderOfTheBill(t *testing.T) {
	_, coverage := gearstest.Enumerate(t, mendedBill)
	if !coverage.Finished {
		t.Error("some orders were left out")
	}
}

func TestFailuresAreReported(t *testing.T) {
	program := onArray(4, func(rt *gears.Runtime, a *gears.Array[int32]) gears.Gear {
		return add(a, gears.FromSlice(rt, upTo(4)), 1, 1)
	})
	got := gearstest.Check(t, program, gearstest.Failures())
	if !slices.Equal(got, []int32{1, 2, 3, 4}) {
		t.Error(got)
	}
}
