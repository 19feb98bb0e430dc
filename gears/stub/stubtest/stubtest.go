// Package stubtest is what the tests that gearsc generates call.
package stubtest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears/stub"
)

// Current fails the test unless the declarations of the package with the given
// import path are still those that kernels were compiled from.
func Current(t *testing.T, path string, sources ...stub.Source) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("finding the source of a package needs the go command")
	}
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-find", "-f", "{{.Dir}}", path).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", path, err)
	}
	for _, s := range sources {
		if _, err := s.Check(os.DirFS(strings.TrimSpace(string(dir)))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
