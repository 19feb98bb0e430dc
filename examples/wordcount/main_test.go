package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

func TestCommand(t *testing.T) {
	dir := t.TempDir()
	file, missing := filepath.Join(dir, "a b"), filepath.Join(dir, "missing")
	if err := os.WriteFile(file, []byte("one two\r\n— three"), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		for _, c := range []struct {
			args           []string
			code           int
			stdout, stderr string
		}{
			{nil, 0, "1 1 2\n", ""},
			{[]string{"-report", file}, 0, "1 4 18 " + file + "\n", "device"},
			{[]string{file, missing, "-"}, 1, fmt.Sprintf("1 4 18 %s\n1 1 2 -\n2 5 20 total\n", file), missing},
			{[]string{dir}, 1, "", dir},
		} {
			r := clitest.Run(run, "x\n", append([]string{"-device", device}, c.args...)...)
			if r.Code != c.code || r.Stdout != c.stdout || !strings.Contains(r.Stderr, c.stderr) {
				t.Errorf("%q: got %+v", c.args, r)
			}
		}
	})
}

func TestItAgreesWithWc(t *testing.T) {
	for _, text := range []string{"", "\n", "word", " \t\v\f\r", "naïve café\r\n\r\n  last", strings.Repeat("a bc\tdef\n", 150_001)} {
		wc := exec.Command("wc")
		wc.Stdin, wc.Env = strings.NewReader(text), append(os.Environ(), "LC_ALL=C")
		want, err := wc.Output()
		if err != nil {
			t.Skip("needs wc:", err)
		}
		if r := clitest.Run(run, text, "-device", "cpu"); !slices.Equal(strings.Fields(r.Stdout), strings.Fields(string(want))) {
			t.Errorf("%.20q: got %+v, and wc %s", text, r, want)
		}
	}
}
