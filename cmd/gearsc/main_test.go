package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	const stale = "./testdata/stale"
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"-check ../../examples/kernels", 0, ""},
		{"-check " + stale, 1, "gears_gen.go is out of date; run go generate"},
		{"-explain -ir " + stale, 0, "a: out, own index"},
		{"./missing", 1, "missing"},
		{"-unknown", 2, "usage: go tool gearsc"},
	} {
		var output strings.Builder
		if status := run(strings.Fields(c.args), &output, &output); status != c.status || !strings.Contains(output.String(), c.want) {
			t.Errorf("gearsc %s: status %d, %q; want %d, %q", c.args, status, &output, c.status, c.want)
		}
	}
	if _, err := os.Stat(filepath.Join(stale, "gears_gen.go")); err == nil {
		t.Error("a flag that writes nothing wrote a file")
	}
}
