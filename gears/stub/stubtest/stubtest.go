// Package stubtest is what the tests that gearsc generates call.
package stubtest

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears/stub"
)

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("checking kernels against their source needs the go command")
	}
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &problems)
	}
	return strings.TrimSpace(string(output))
}

// Current fails the test unless the declarations of the package with the given
// import path are still those that kernels were compiled from. Since it reads
// their directory, go test does not reuse a result from before an edit.
func Current(t *testing.T, path string, sources ...stub.Source) {
	t.Helper()
	files := os.DirFS(goCommand(t, "list", "-find", "-f", "{{.Dir}}", path))
	if _, err := fs.ReadDir(files, "."); err != nil {
		t.Fatal(err)
	}
	for _, s := range sources {
		if _, err := s.Check(files); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// Recompile runs gearsc -check, unless tests are short. That also finds edits
// which change what unedited text means, such as a new method.
func Recompile(t *testing.T) {
	t.Helper()
	if !testing.Short() && !t.Failed() {
		goCommand(t, "run", "github.com/gogears/gogears/cmd/gearsc", "-check")
	}
}
