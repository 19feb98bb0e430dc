package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
)

const roleVariable = "PIPELINES_TEST_ROLE"

// The test binary is also the command, the separate Prism and the separate worker. Each of the last
// two says where it listens, and ends with its standard input.
func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) == "command" {
		main()
		return
	}
	beam.Init()
	log.SetupLogging("error", "text")
	ctx := context.Background()
	var err error
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "prism":
		// Running a pipeline leaves a server on a free port.
		pipeline, s := beam.NewPipelineWithRoot()
		beam.Create(s, 0)
		_, err = prism.Execute(ctx, pipeline)
		fmt.Println(*jobopts.Endpoint)
	case "worker":
		var pool *extworker.Loopback
		if pool, err = extworker.StartLoopback(ctx, 0); err == nil {
			fmt.Println(pool.EnvironmentConfig(ctx))
		}
	}
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startRole(t *testing.T, role string) (address string) {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	_, err = cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	address, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(address)
}

func set(t *testing.T, flag *string, value string) {
	old := *flag
	*flag = value
	t.Cleanup(func() { *flag = old })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCommand has folders whose names would be patterns.
func newCommand(t *testing.T) command {
	root := t.TempDir()
	c := command{in: filepath.Join(root, "in"), out: filepath.Join(root, "out[1]"), keys: 20_000, share: 2048, spill: true, cutoff: 0.125, reporter: io.Discard}
	must(t, os.Mkdir(c.in, 0o777))
	return c
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // one that was never made is empty
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantFailure(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

// A worker in a process of its own has only what was registered, and what came with the pipeline.
func TestDemoIsTheSameWithPrismAndTheWorkerApart(t *testing.T) {
	digests := func() []string {
		var report strings.Builder
		c := newCommand(t)
		c.in, c.out, c.reporter = "", "", &report
		must(t, c.run(t.Context(), []string{"demo"}))
		return slices.DeleteFunc(strings.Split(report.String(), "\n"), func(line string) bool { return !strings.Contains(line, "digest") })
	}
	embedded := digests()
	set(t, jobopts.Endpoint, startRole(t, "prism"))
	set(t, jobopts.EnvironmentType, "external")
	set(t, jobopts.EnvironmentConfig, startRole(t, "worker"))
	set(t, jobopts.WorkerBinary, "main.go") // staged, but not run
	if apart := digests(); len(embedded) != 2 || !slices.Equal(apart, embedded) {
		t.Errorf("got %q, want %q", apart, embedded)
	}
}

func TestUsage(t *testing.T) {
	c := newCommand(t)
	for _, args := range [][]string{nil, {"demo"}, {"shuffle"}, {"sort", "-in", "x"}} {
		wantFailure(t, c.run(t.Context(), args), errUsage.Error())
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	self, err := os.Executable()
	must(t, err)
	c := keyCommand(t, ascending(1<<20))
	cmd := exec.CommandContext(t.Context(), self, "-in", c.in, "-out", c.out, "-share", "1024", "sort")
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"=command"), os.Stderr
	must(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); len(namesIn(c.out)) < 3 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	must(t, cmd.Process.Signal(os.Interrupt))
	wantFailure(t, cmd.Wait(), "exit status 130")
	if names := namesIn(c.out); len(names) > 0 {
		t.Errorf("the folder holds %q", names)
	}
}
