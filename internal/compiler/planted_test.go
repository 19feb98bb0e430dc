package compiler

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears/stub"
)

const plantedKernels = `
//gears:kernel
func sum(i gears.Index, in, out []int32, _ int) { out[i.X] += in[i.X] }

//gears:kernel
func scale(i gears.Index, in, out []float32, _ int) { out[i.X] = 3 * in[i.X] }
`

const plantedTest = `package k

import (
	"testing"

	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestSum(t *testing.T)   { difftest.Run(t, sum, sumGear, 100, 100, 100, 0) }
func TestScale(t *testing.T) { difftest.Run(t, scale, scaleGear, 101, 101, 101, 0) }
`

// The assembly for AVX2 gets a wrong operation in one kernel, and loses a load's mask in
// another. The second changes no result, so only a guard page can tell.
func TestFaultsPlantedInVectorCodeAreFound(t *testing.T) {
	if !slices.Contains(stub.Levels(), stub.AVX2) || runtime.GOOS != "linux" {
		t.Skip("needs AVX2 and guard pages")
	}
	m := newModule(t, t.TempDir())
	m.write("k.go", preamble+plantedKernels)
	m.write("k_test.go", plantedTest)
	m.generate()
	functions := strings.SplitAfter(m.read(assemblyFile), "TEXT ·")
	for i, text := range functions {
		switch {
		case strings.HasPrefix(text, "gearscAVX2_sum"):
			functions[i] = strings.ReplaceAll(text, "VPADDD", "VPSUBD")
		case strings.HasPrefix(text, "gearscAVX2_scale"):
			functions[i] = regexp.MustCompile(`VMASKMOVPS (\S*\)), Y\d+,`).ReplaceAllString(text, "VMOVUPS $1,")
		}
	}
	m.write(assemblyFile, strings.Join(functions, ""))

	output, _ := m.goCommand("test", "-short", "-v", "-vet=off", ".")
	for _, want := range []string{"PASS: TestSum/portable", "FAIL: TestSum/avx2", "RUN   TestScale/avx2", "unexpected fault address"} {
		if !strings.Contains(output, want) || strings.Contains(output, "FAIL: TestSum/avx512") {
			t.Fatalf("want %q, and no failure with AVX-512, in:\n%s", want, output)
		}
	}
}
