package compiler

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const userProgram = `package main

import (
	"context"
	"fmt"

	"github.com/gogears/gogears/gears"
	"` + modulePath + `/helper"
)

const factor = 2

// Generated code must do without these names.
var stub, unsafe int

func max(a, b int32) int32 { return a + b }

//gears:kernel
func scale(i gears.Index, a []int32) {
	a[i.X] = helper.Larger(max(a[i.X]*factor, 1), 4)
}

func main() {
	rt, _ := gears.New()
	a := gears.FromSlice(rt, []int32{1, 5})
	rt.Go(scaleGear(a).Iterate(2))
	fmt.Println(a.Get(context.Background()))
	rt.Go(scaleGear(a).Iterate(3))
	fmt.Println(a.Get(context.Background()))
}
`

const userHelper = "package helper\n\nfunc Larger(a, b int32) int32 { return max(a, b) }\n"

func userModule(t *testing.T) module {
	t.Parallel()
	m := newModule(t, filepath.Join(t.TempDir(), "a [b] é"))
	m.write("main.go", userProgram)
	m.write("helper/helper.go", userHelper)
	m.generate()
	return m
}

func (m module) expect(want string, args ...string) {
	m.t.Helper()
	if output, err := m.goCommand(args...); !strings.Contains(output, want) {
		m.t.Errorf("go %v: %v\n%s\nwant %q", args, err, output, want)
	}
}

func TestAnEditedKernelDoesNotRun(t *testing.T) {
	m := userModule(t)
	m.write("v2/helper/helper.go", userHelper)
	for edit, want := range map[[2]string]string{
		{"", ""}:                                      "[4 11] <nil>\n[] gear \"scale\": panic: main.go:20: index out of range [2] with length 2",
		{"const", "\n\n\nconst"}:                      "main.go:23: index out of range",
		{"factor, 1", "factor, 2"}:                    "scale in main.go has changed since the kernel was compiled; run go generate",
		{"factor = 2", "factor = 20"}:                 "factor in main.go has changed",
		{"/helper\"", "/v2/helper\""}:                 "/helper\" in main.go has changed",
		{"a + b", "a - b"}:                            "max in main.go has changed",
		{"(i gears.Index,", "(i gears.Index, _ int,"}: "cannot use scale",
	} {
		// Line ends that a checkout on Windows gives are no edit.
		m.write("main.go", strings.ReplaceAll(strings.Replace(userProgram, edit[0], edit[1], 1), "\n", "\r\n"))
		m.expect(want, "run", ".")
	}
}

func TestAnEditedHelperFailsTheGeneratedTest(t *testing.T) {
	m := userModule(t)
	m.expect("ok ", "test", ".")
	m.write("helper/more.go", "package helper\n\nfunc max(a, _ int32) int32 { return a }\n")
	m.expect("is out of date; run go generate", "test", ".")
	m.write("helper/helper.go", strings.Replace(userHelper, "max", "min", 1))
	m.expect("Larger in helper.go has changed", "test", ".")
}

func TestGeneratingRepairsAndCleansUp(t *testing.T) {
	m := userModule(t)
	stale := func() []string {
		names, err := m.compile().Stale()
		if err != nil {
			t.Fatal(err)
		}
		return names
	}
	if names := stale(); names != nil {
		t.Fatalf("stale straight after generating: %v", names)
	}
	m.write(goFile, m.read(goFile)+"<<<<<<< a merge gone wrong")
	m.write("main.go", strings.ReplaceAll(userProgram, "scale", "renamed"))
	m.write(ptxDir+"/mine.ptx", "// written by hand")
	if names := stale(); len(names) != 6 {
		t.Errorf("want the three Go files, the assembly and both modules to be stale, got %v", names)
	}
	m.generate()
	left, _ := os.ReadDir(filepath.Join(m.dir, ptxDir))
	if len(left) != 2 || left[0].Name() != "mine.ptx" || left[1].Name() != "renamed.ptx" {
		t.Errorf("left %v", left)
	}
	m.write(goFile, "package main // mine")
	if err := m.compile().Write(); err == nil || m.read(goFile) != "package main // mine" {
		t.Errorf("a file that gearsc did not write was not spared: %v", err)
	}
}

// The committed corpus comes from another run, so this also shows that output is reproducible.
func TestTheCorpusIsCurrent(t *testing.T) {
	t.Parallel()
	newModule(t, t.TempDir())
	p := module{t, "corpus"}.compile()
	if stale, err := p.Stale(); err != nil || stale != nil || !slices.Contains(slices.Collect(maps.Keys(p.Files)), goFile) {
		t.Fatalf("run go generate: %v, %v", stale, err)
	}
}
