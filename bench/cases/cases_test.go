package cases

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/internal/gputest"
)

// The test binary is also the child process of every side that is written in Go.
func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, harness.ServeFlag) {
		os.Exit(m.Run())
	}
	if err := harness.Serve(append(All(), faulty()), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// tiny returns the cases under prefix at one small size.
func tiny(prefix string) (cases []harness.Case) {
	for _, c := range All() {
		if strings.HasPrefix(c.Name, prefix) {
			c.Sizes, c.Sweep = []int{256}, nil
			if c.Work == "fib" {
				c.Sizes = []int{10}
			}
			cases = append(cases, c)
		}
	}
	return cases
}

// run returns "case peer" for each row.
func run(t *testing.T, toolchain harness.Toolchain, timeout time.Duration, cases ...harness.Case) (rows []string, notes string, err error) {
	var written strings.Builder
	runner := harness.Runner{Toolchain: toolchain, Threads: 2, Rounds: 2, Timeout: timeout, Notes: &written}
	err = runner.Run(cases, func(row harness.Row) {
		if row.OursNS <= 0 || row.Ratio != row.PeerNS/row.OursNS {
			t.Errorf("bad row %+v", row)
		}
		rows = append(rows, row.Case+" "+row.Peer)
	})
	return rows, written.String(), err
}

func TestCPUCasesRunWithNoPeerInstalled(t *testing.T) {
	// One shape of the traced tasks is enough.
	cases := slices.DeleteFunc(tiny("cpu/"), func(c harness.Case) bool {
		return strings.HasPrefix(c.Name, "cpu/trace/") && c.Name != "cpu/trace/stencil"
	})
	rows, notes, err := run(t, harness.Toolchain{Built: t.TempDir()}, time.Minute, cases...)
	want := []string{
		"cpu/tasks/chain goroutines", "cpu/tasks/independent goroutines", "cpu/tasks/wavefront goroutines",
		"cpu/tasks/stencil goroutines", "cpu/trace/stencil untraced", "cpu/trace/stencil hooked", "cpu/trace/stencil profiled",
		"cpu/tasks/fib goroutines", "cpu/metg goroutines", "cpu/memory limit",
		"cpu/service goroutines", "cpu/service/p99 goroutines", "cpu/sort slices",
		"cpu/blackscholes goloops", "cpu/mandelbrot goloops", "cpu/twice goloops", "cpu/fused goloops", "cpu/stencil2d goloops",
		"cpu/stencil2d/back-to-back goloops", "cpu/fft gonum", "cpu/fft/cutoff-0.6 gonum", "cpu/wordcount wc",
		"cpu/nbody goloops", "cpu/search goloops", "cpu/video goloops",
	}
	if err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q, %v; want %q", rows, err, want)
	}
	if !strings.Contains(notes, "libtbb-dev") {
		t.Errorf("the notes do not say how to get TBB:\n%s", notes)
	}
}

func TestOurGPUSidesAreRight(t *testing.T) {
	gputest.Need(t, needsGPU())
	if _, _, err := run(t, harness.Toolchain{Built: t.TempDir()}, time.Minute, tiny("gpu/")...); err != nil {
		t.Error(err)
	}
}

func TestCompiledPeerIsBuiltOnce(t *testing.T) {
	if err := exec.Command("g++", "-fopenmp", "-E", "-x", "c++", os.DevNull).Run(); err != nil {
		t.Skip("needs g++ with OpenMP:", err)
	}
	c := tiny("cpu/tasks/stencil")[0]
	c.Peers = []harness.Peer{{Name: "openmp", Program: openmp}}
	toolchain := harness.Toolchain{Sources: "../peers", Cache: t.TempDir()}
	for _, want := range []string{"building openmp.cpp\n", ""} {
		rows, notes, err := run(t, toolchain, time.Minute, c)
		if err != nil || len(rows) != 1 || notes != want {
			t.Errorf("got %q, notes %q, %v; want one row and notes %q", rows, notes, err, want)
		}
	}
}

func TestVariantsOfOurSideArePeers(t *testing.T) {
	c := tiny("cpu/mandelbrot")[0]
	c.Peers, _ = harness.Variants("portable,1")
	rows, _, err := run(t, harness.Toolchain{}, time.Minute, c)
	if want := []string{"cpu/mandelbrot ours-portable", "cpu/mandelbrot ours-on-1"}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q, %v; want %q", rows, err, want)
	}
	if _, err := harness.Variants("sse"); err == nil {
		t.Error("an unknown variant was accepted")
	}
}

// faulty is a task case whose peers, bar the first, each go wrong in one way.
func faulty() harness.Case {
	c := tiny("cpu/tasks/chain")[0]
	starting := func(start func() error) harness.Opener {
		return func(int, []byte) (harness.Trial, error) { return harness.Trial{Start: start}, nil }
	}
	c.Work, c.Peers = "faulty", []harness.Peer{
		{Name: "sound", Open: goroutineTasks},
		{Name: "lazy", Open: func(size int, input []byte) (harness.Trial, error) {
			return goroutineTasks(size-1, harness.Bytes(harness.Values[task](input)[:size-1]))
		}},
		{Name: "failing", Open: starting(func() error { return errors.New("out of luck") })},
		{Name: "hanging", Open: starting(func() error { time.Sleep(time.Hour); return nil })},
	}
	return c
}

func TestFaultySidesAreNamedAndHaveNoRow(t *testing.T) {
	rows, _, err := run(t, harness.Toolchain{}, 3*time.Second, faulty())
	if want := []string{"cpu/tasks/chain sound"}; !slices.Equal(rows, want) {
		t.Errorf("got rows %q, want %q", rows, want)
	}
	for _, want := range []string{"lazy: wrong result", "failing: out of luck", "hanging: no answer within"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestEveryCheckRefusesWorkNotDone(t *testing.T) {
	for _, c := range append(tiny("cpu/"), tiny("gpu/")...) {
		var problem harness.Problem
		if c.Ladder != nil {
			problem = c.Ladder(c.Sizes[0], 2)[0].Problem()
		} else {
			problem = c.Problem(c.Sizes[0], max(c.Calls, 1))
		}
		for length := 0; length <= 1<<18; length = max(8, 2*length) {
			if problem.Check(make([]byte, length)) == nil {
				t.Errorf("%s accepts %d bytes of zeros", c.Name, length)
			}
			if length <= len(problem.Input) && problem.Check(problem.Input[:length]) == nil {
				t.Errorf("%s accepts %d bytes of its input", c.Name, length)
			}
		}
	}
}

func TestSortCheckNoticesOneWrongKey(t *testing.T) {
	problem := sortProblem(1000, 1)
	keys := slices.Sorted(slices.Values(harness.Values[int32](problem.Input)))
	if err := problem.Check(harness.Bytes(keys)); err != nil {
		t.Fatal(err)
	}
	keys[500] = keys[499]
	if problem.Check(harness.Bytes(keys)) == nil {
		t.Error("a key was lost, and the check passed")
	}
}

// Peers that are given the edges must get every edge that the others infer.
func TestEdgesOrderAllConflicts(t *testing.T) {
	const n = 1100
	for name, s := range map[string]shape{"chain": chain, "independent": independent, "wavefront": wavefront, "stencil": stencil} {
		tasks := harness.Values[task](s.problem(n, 1).Input)
		follows := make([][n]bool, n)
		for id, later := range tasks {
			for _, earlier := range later.after[:later.afters] {
				for i, before := range follows[earlier][:earlier] {
					follows[id][i] = follows[id][i] || before
				}
				follows[id][earlier] = true
			}
			for i, earlier := range tasks[:id] {
				if !follows[id][i] && (touches(earlier, later.out) || touches(later, earlier.out)) {
					t.Fatalf("%s: task %d conflicts with %d, but does not follow it", name, id, i)
				}
			}
		}
	}
}

func touches(t task, cell int32) bool { return t.out == cell || slices.Contains(t.in[:t.ins], cell) }
