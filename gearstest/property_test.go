package gearstest_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

// An update mixes one cell into another. If hidden is set, it does not declare the read.
type update struct {
	from, to int
	hidden   bool
}

func (u update) follows(v update) bool {
	return u.to == v.to || u.from == v.to && !u.hidden || v.from == u.to && !v.hidden
}

func (u update) apply(number int, cells *[3]uint64) {
	cells[u.to] = (cells[u.to]*31+cells[u.from])*1_000_003 + uint64(number) + 1
}

// outcomes counts the orders that the declarations allow, by their results.
func outcomes(updates []update, done uint, cells [3]uint64, counts map[[3]uint64]int) {
	if done == 1<<len(updates)-1 {
		counts[cells]++
	}
next:
	for i, u := range updates {
		for j := range i + 1 {
			if ended := done>>j&1 != 0; j == i && ended || j < i && !ended && u.follows(updates[j]) {
				continue next
			}
		}
		after := cells
		u.apply(i, &after)
		outcomes(updates, done|1<<i, after, counts)
	}
}

func TestEnumerateAgreesWithAModel(t *testing.T) {
	cell := rapid.IntRange(0, 2)
	updates := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) update {
		return update{cell.Draw(t, "from"), cell.Draw(t, "to"), rapid.IntRange(0, 3).Draw(t, "hidden") == 3}
	}), 1, 5)
	rapid.Check(t, func(rt *rapid.T) {
		updates, counts, r := updates.Draw(rt, "updates"), map[[3]uint64]int{}, &recorder{TB: t}
		outcomes(updates, 0, [3]uint64{}, counts)
		got, coverage := gearstest.Enumerate(r, func(ctx context.Context, rt *gears.Runtime) ([3]uint64, error) {
			var cells [3]uint64
			locks := [...]*gears.Value[bool]{gears.NewValue(rt, false), gears.NewValue(rt, false), gears.NewValue(rt, false)}
			for i, u := range updates {
				args := []gears.Arg{locks[u.to].InOut()}
				if !u.hidden {
					args = append(args, locks[u.from].In())
				}
				rt.Go(do("update", func(*gears.Context) { u.apply(i, &cells) }, args...))
			}
			err := rt.Wait(ctx)
			return cells, err
		})
		if racy := len(counts) > 1; racy != (r.report != "") || !racy && (coverage.Orders != counts[got] || !coverage.Finished) {
			rt.Errorf("the model has %v, but: %+v %s", counts, coverage, r.report)
		}
	})
}

func TestOtherProgramsLinkNoneOfIt(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("it runs the go command")
	}
	for dir, want := range map[string]bool{"../examples/heat": false, ".": true} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", dir).Output()
		for _, heavy := range []string{"pgregory.net/rapid", "internal/ptxvm"} {
			if err != nil || strings.Contains(string(out), heavy) != want {
				t.Errorf("%s links %s: %v; %v", dir, heavy, !want, err)
			}
		}
	}
}
