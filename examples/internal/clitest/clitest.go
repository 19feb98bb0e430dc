// Package clitest runs the examples in their tests.
package clitest

import (
	"strings"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
)

// A Result is what a command left behind.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a program inside the test's process.
func Run(program cli.Program, stdin string, args ...string) Result {
	var stdout, stderr strings.Builder
	code := cli.Run("example", program, args, strings.NewReader(stdin), &stdout, &stderr)
	return Result{code, stdout.String(), stderr.String()}
}

// EachDevice runs test as the subtests "cpu" and "gpu", with that name and a
// runtime for it. Without a GPU the second is skipped, or fails if
// GEARS_REQUIRE_GPU=1.
func EachDevice(t *testing.T, test func(t *testing.T, device string, rt *gears.Runtime)) {
	run := func(device string, options ...gears.Option) {
		t.Run(device, func(t *testing.T) {
			rt, err := gears.New(options...)
			if device == "gpu" {
				gputest.Need(t, err)
			} else if err != nil {
				t.Fatal(err)
			}
			defer rt.Close()
			test(t, device, rt)
		})
	}
	run("cpu")
	run("gpu", gears.WithPreferred(gears.GPU), cudaworker.Required())
}
