package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

func TestRandomNumbers(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		got := clitest.Run(run, "", "-device", device, "-n", "20001")
		if got.Code != 0 || !strings.Contains(got.Stdout, " 20001 numbers sorted") ||
			!strings.Contains(got.Stdout, strings.ToUpper(device)) {
			t.Errorf("got %+v", got)
		}
		if device == "gpu" && strings.Count(got.Stdout, "80004 bytes in 1 transfer\n") != 2 {
			t.Errorf("want one upload and one download:\n%s", got.Stdout)
		}
	})
}

func TestStandardStreams(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		for in, want := range map[string]string{
			"":                          "",
			"3 -1\n2":                   "-1\n2\n3\n",
			"9223372036854775807 -5":    "-5\n9223372036854775807\n",
			"1e400 2.50 NaN -0 -1.5 07": "NaN\n-1.5\n-0\n2.50\n07\n1e400\n",
		} {
			got := clitest.Run(run, in, "-device", device, "-in", "-")
			if got.Code != 0 || got.Stdout != want || !strings.Contains(got.Stderr, "numbers sorted") {
				t.Errorf("%q: got %+v", in, got)
			}
		}
	})
}

func TestInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		before, after, message string
		code                   int
	}{
		{"2 1", "1\n2\n", "2 numbers sorted", 0},
		{"2\none", "2\none", `file: line 2: "one" is not a number`, 1},
	} {
		if err := os.WriteFile("file", []byte(c.before), 0o644); err != nil {
			t.Fatal(err)
		}
		got := clitest.Run(run, "", "-device", "cpu", "-in", "file", "-out", "file")
		after, _ := os.ReadFile("file")
		if got.Code != c.code || string(after) != c.after || got.Stdout != "" || !strings.Contains(got.Stderr, c.message) {
			t.Errorf("%q: got %+v and the file %q", c.before, got, after)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"-in=- -n=3":            "give -in or -n, not both",
		"-in=":                  "a file name is empty",
		"-in=absent":            "open absent",
		"-n=1 -out=absent/file": "write absent/file",
	} {
		got := clitest.Run(run, "", append(strings.Fields(args), "-device=cpu")...)
		if got.Code == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: got %+v", args, got)
		}
	}
}

func TestCheckFindsFaults(t *testing.T) {
	before := fingerprint([]int32{4, 1, 3, 2})
	for _, keys := range [][]int32{{1, 2, 3, 4}, {1, 3, 2, 4}, {1, 1, 4, 4}, {0, 1, 2, 3, 4}} {
		if err, good := check(keys, before), slices.Equal(keys, []int32{1, 2, 3, 4}); good != (err == nil) {
			t.Errorf("%v: got %v", keys, err)
		}
	}
}
