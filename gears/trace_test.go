package gears_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

func contents(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func runOne(t *testing.T, name string, options ...gears.Option) *gears.Runtime {
	t.Helper()
	rt, ctx := start(t, options...)
	rt.Go(gears.Func(name, idle))
	must(t, rt.Wait(ctx))
	return rt
}

func TestTheEnvironmentTracesEachRuntimeIntoItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("GEARS_TRACE", strings.Join([]string{"run.json", "run.dot", "", "%p.txt"}, string(os.PathListSeparator)))
	first, second := runOne(t, "alpha"), runOne(t, "beta")
	t.Chdir(t.TempDir())
	must(t, errors.Join(first.Close(), second.Close(), first.Close()))
	pid := strconv.Itoa(os.Getpid())
	want := map[string]string{
		"run.json": `"name":"alpha"`, "run.2.json": `"name":"beta"`, "run.dot": `label="alpha`, "run.2.dot": `label="beta`,
		pid + ".txt": "\nalpha ", pid + ".2.txt": "\nbeta ",
	}
	for name, part := range want {
		if got := contents(t, dir, name); !strings.Contains(got, part) || strings.Contains(got, "not been closed") {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != len(want) {
		t.Errorf("the folder has %v", files)
	}
}

func TestOnlyATraceIsReplaced(t *testing.T) {
	dir := t.TempDir()
	old := runOne(t, "old", gears.WithTrace())
	for name, format := range map[string]gears.TraceFormat{"a.json": gears.TraceJSON, "a.dot": gears.TraceDOT, "a.txt": gears.TraceSummary} {
		var out bytes.Buffer
		must(t, old.WriteTrace(&out, format))
		must(t, os.WriteFile(filepath.Join(dir, name), out.Bytes(), 0o600))
		must(t, runOne(t, "fresh", gears.WithTrace(filepath.Join(dir, name))).Close())
		if got := contents(t, dir, name); !strings.Contains(got, "fresh") {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	earlier, precious := filepath.Join(dir, "b.json"), filepath.Join(dir, "notes.txt")
	must(t, os.Rename(filepath.Join(dir, "a.json"), earlier))
	for _, text := range []string{"{}", "gogears trace: what to look for\n"} {
		must(t, os.WriteFile(precious, []byte(text), 0o600))
		if _, err := gears.New(gears.WithTrace(earlier, precious)); !errors.Is(err, fs.ErrExist) || contents(t, precious) != text {
			t.Errorf("a file of %q: %v", text, err)
		}
	}
	if !strings.Contains(contents(t, earlier), "fresh") {
		t.Error("a runtime that was refused has emptied an earlier trace")
	}
}

func TestATraceFileKeepsItsModeAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this needs Unix's modes and links")
	}
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("private.txt", nil, 0o600), os.Symlink("target.txt", "link.txt")))
	must(t, runOne(t, "alpha", gears.WithTrace("private.txt", "link.txt", "./private.txt")).Close())
	if info, err := os.Stat("private.txt"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the private file: %v, %v", info, err)
	}
	if files, _ := os.ReadDir("."); len(files) != 3 || !strings.Contains(contents(t, "target.txt"), "alpha") {
		t.Errorf("the folder has %v", files)
	}
}

func TestATraceNameMustGiveItsFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"1", "graph.svg"} {
		t.Setenv("GEARS_TRACE", name)
		if _, err := gears.New(); !errors.Is(err, gears.ErrInvalid) || !strings.Contains(err.Error(), ".json") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestATraceFileThatCannotBeWrittenIsAnError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gone")
	must(t, os.Mkdir(dir+".json", 0o700))
	for _, path := range []string{filepath.Join(dir, "run.json"), dir + ".json"} {
		if _, err := gears.New(gears.WithTrace(path)); err == nil || !strings.HasPrefix(err.Error(), "trace file") || !strings.Contains(err.Error(), path) {
			t.Errorf("New with %s: %v", path, err)
		}
	}
	must(t, os.Mkdir(dir, 0o700))
	rt := runOne(t, "alpha", gears.WithTrace(filepath.Join(dir, "run.json")))
	contents(t, dir, "run.json") // the failure has not used the name up
	must(t, os.RemoveAll(dir))
	if err := rt.Close(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Close: %v", err)
	}
}

func TestARuntimeThatIsNeverClosedLeavesATrace(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("this waits for a second")
	}
	path := filepath.Join(t.TempDir(), "run.txt")
	runOne(t, "alpha", gears.WithTrace(path))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := contents(t, path)
		if !strings.Contains(got, "had not been closed") || time.Now().After(deadline) {
			t.Fatalf("the file is\n%s", got)
		} else if strings.Contains(got, "alpha") {
			return
		}
	}
}

func TestAFoldIsNotCountedAsItsReduction(t *testing.T) {
	rt, ctx := start(t, gears.WithTrace())
	rt.Go(gears.Reduce("sum", gears.NewValue(rt, 0), gears.Sum, func(*gears.Context) (int, error) { return 1, nil }))
	var out strings.Builder
	if must(t, errors.Join(rt.Wait(ctx), rt.WriteTrace(&out, gears.TraceSummary))); !strings.Contains(out.String(), "  sum → fold of sum\n") {
		t.Error(out.String())
	}
}

func TestWriteTraceNeedsARecordingAndAFormat(t *testing.T) {
	t.Setenv("GEARS_TRACE", "")
	if err := runOne(t, "alpha", gears.WithTrace("")).WriteTrace(io.Discard, gears.TraceJSON); !errors.Is(err, gears.ErrInvalid) {
		t.Errorf("with an unset flag: %v", err)
	}
	if err := runOne(t, "alpha", gears.WithTrace()).WriteTrace(io.Discard, 9); !errors.Is(err, gears.ErrInvalid) {
		t.Errorf("with format 9: %v", err)
	}
}

func TestATraceMayBeWrittenWhileGearsRun(t *testing.T) {
	rt, ctx := start(t, gears.WithTrace(), gears.WithCPUs(3))
	for range 5 {
		for range 200 {
			rt.Go(gears.Func("plain", idle))
			rt.Go(gears.Func("loop", idle).Iterate(100))
		}
		must(t, rt.WriteTrace(io.Discard, gears.TraceJSON))
	}
	var out strings.Builder
	if must(t, errors.Join(rt.Wait(ctx), rt.WriteTrace(&out, gears.TraceSummary))); !strings.Contains(out.String(), ": 2000 gears") {
		t.Error(out.String())
	}
}

// A goroutine profile shows the labels that a CPU profile's samples would get.
func TestGearsAreLabelledWhileAProfileIsTaken(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	labelled := func(name string, iterated bool) bool {
		time.Sleep(2 * time.Millisecond) // a worker looks for a profile once in a millisecond
		var out strings.Builder
		g := gears.Func(name, func(*gears.Context) error { return pprof.Lookup("goroutine").WriteTo(&out, 1) })
		if iterated {
			g = g.Iterate(1)
		}
		rt.Go(g)
		must(t, rt.Wait(ctx))
		return strings.Contains(out.String(), `{"gear":"`+name+`"}`)
	}
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Skip(err) // the test itself is being profiled
	}
	defer pprof.StopCPUProfile()
	for name, iterated := range map[string]bool{"plain": false, "loop": true} {
		// A worker that has lost its core may have last looked before the profile began.
		for tries := 1; !labelled(name, iterated); tries++ {
			if tries == 3 {
				t.Fatalf("%s has no label", name)
			}
		}
	}
	var out strings.Builder
	if must(t, pprof.Lookup("goroutine").WriteTo(&out, 1)); strings.Contains(out.String(), `"gear":`) {
		t.Error("an idle worker keeps a label")
	}
}
