package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

// Removing the mean alone leaves 0, 0, 0, 40 as -10, -10, -10, 30.
const (
	input  = "P2 2 2 255 0 0 0 40"
	pixels = "\x55\x55\x55\xff"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestStandardStreams(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		r := clitest.Run(run, input, "-in", "-", "-out", "-", "-device", device)
		if r.Code != 0 || r.Stdout != "P5\n2 2\n255\n"+pixels || !strings.Contains(r.Stderr, strings.ToUpper(device)) {
			t.Errorf("got %+v", r)
		}
	})
}

func TestFilesByExtension(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.pgm", []byte(input), 0o644))
	for _, out := range []string{"b.png", "a.pgm"} {
		if r := clitest.Run(run, "", "-in", "a.pgm", "-out", out); r.Code != 0 {
			t.Fatalf("got %+v", r)
		}
	}
	if got := decodeGrey(t, "b.png"); string(got) != pixels {
		t.Errorf("b.png holds %v", got)
	}
	if got := contents(t, "a.pgm"); got != "P5\n2 2\n255\n"+pixels {
		t.Errorf("a.pgm holds %q", got)
	}
}

func TestFailureLeavesTheOutputWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("out.pgm", []byte("old"), 0o644))
	for _, c := range []struct{ stdin, args, want string }{
		{"P5 2 2 255 abc", "-in - -out out.pgm", "1 example: standard input: row 2 of 2: the file is cut short"},
		{"P5 99999 99999 255 ", "-in - -out out.pgm", "1 example: standard input: the picture is 99999×99999"},
		{"", "-in absent.png -out out.pgm", "1 example: open absent.png"},
		{input, "-in - -out absent/out.pgm", "write absent/out.pgm"},
		{input, "-out out.pgm", "2 example: both -in and -out"},
		{input, "-in - -out out.jpg", `2 example: -out "out.jpg" must end in .pgm or .png`},
		{input, "-in - -out out.pgm -cutoff -1", "2 example: -cutoff must be zero or more"},
		{input, "-in - -out out.pgm -cutoff NaN", "2 example: -cutoff must be zero or more"},
	} {
		r := clitest.Run(run, c.stdin, strings.Fields(c.args)...)
		if got := fmt.Sprint(r.Code, " ", r.Stderr); r.Code == 0 || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.args, got, c.want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 || contents(t, "out.pgm") != "old" {
		t.Errorf("the folder holds %v, and out.pgm %q", entries, contents(t, "out.pgm"))
	}
}
