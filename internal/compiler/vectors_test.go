package compiler

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const explainedKernels = preamble + `
//gears:kernel
func plain(i gears.Index, a []float32) { a[i.X] *= 2 }

//gears:kernel
func indirect(i gears.Index, at []int32, a, b []float32) { b[i.X] = a[at[i.X]] }

//gears:kernel
func rows(i gears.Index, m gears.Grid[float32], x, y []float32) {
	var sum float32
	for d, v := range m.Row(i.X) {
		sum += v * x[d]
	}
	y[i.X] = sum
}

//gears:kernel
func panels(i gears.Index, m gears.Volume[float32], x, y []float32) {
	var sum float32
	for d, v := range x {
		sum += v * m.At(i.X%16, d, i.X/16)
	}
	y[i.X] = sum
}

//gears:kernel
func locking(i gears.Index, lock *int32, total *int32) {
	for gears.AtomicSwap(lock, 1) == 1 {
	}
	gears.AtomicAdd(total, 1)
	gears.AtomicSwap(lock, 0)
}

//gears:kernel
func lengthy(i gears.Index, a []float32) {
	x := a[i.X]
	//gears:unroll
	for range 4000 {
		x = x*x + 1
	}
	a[i.X] = x
}

//gears:kernel
func roomy(i gears.Index, a []int) {
	var seen [20000]int
	seen[uint(a[i.X])%20000]++
	a[i.X] = seen[i.X%20000]
}
`

func TestExplainSaysWhatWasVectorised(t *testing.T) {
	t.Parallel()
	m := newModule(t, t.TempDir())
	m.write("k.go", explainedKernels)
	p := m.compile()
	text := p.Explain()
	for kernel, wants := range map[string][]string{
		"plain":    {"vectors: AVX2, 8 lanes", "vectors: AVX512, 16 lanes"},
		"indirect": {"a gathered at k.go:10: 1", "timed against the portable loop"},
		"rows":     {"m loaded by rows and transposed at k.go:16: 8"},
		"panels":   {"vectors: AVX512, 16 lanes"},
		"locking":  {"vectors: none: a loop that lanes leave at different times"},
		"lengthy":  {"vectors: none: it has 8"},
		"roomy":    {"vectors: none: a gang's arrays would take"},
	} {
		part := regexp.MustCompile(kernel + ": .*\n(\t.*\n)*").FindString(text)
		for _, want := range wants {
			if !strings.Contains(part, want) {
				t.Errorf("%s lacks %q in\n%s", kernel, want, text)
			}
		}
		if strings.Contains(string(p.Files[vectorFile]), "_"+kernel+".Contest()") != (kernel == "indirect" || kernel == "rows") {
			t.Errorf("%s has the wrong rule for choosing its body", kernel)
		}
		if declined := strings.Contains(wants[0], "none"); declined == strings.Contains(string(p.Files[assemblyFile]), "_"+kernel+"(SB)") {
			t.Errorf("the assembly disagrees about %s", kernel)
		}
	}
}

func TestCgoKeepsTheAssemblyOut(t *testing.T) {
	t.Parallel()
	m := newModule(t, t.TempDir())
	m.write("k.go", explainedKernels)
	m.write("c.go", "package k\n\nimport \"C\"\n")
	if text := m.generate().Explain(); !strings.Contains(text, "only with CGO_ENABLED=0") {
		t.Errorf("no word of cgo in\n%s", text)
	}
	for cgo, want := range map[string]string{"0": "[" + assemblyFile + "]", "1": "[]"} {
		cmd := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.SFiles}}")
		cmd.Dir, cmd.Env = m.dir, append(cmd.Environ(), "GOARCH=amd64", "GOFLAGS=", "CGO_ENABLED="+cgo)
		if got, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("with CGO_ENABLED=%s the assembly is %s, want %s: %v", cgo, got, want, err)
		}
	}
}
