package ptx_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/ptx"
)

func checkSliced(t *testing.T, m, sliced *ptx.Module, name string) {
	t.Helper()
	before, after := entry(t, m, name), entry(t, sliced, name)
	checkLayout(t, after)
	n := len(before.Params)
	if !after.Sliced || len(after.Params) != n+ptx.SliceParams || !slices.Equal(after.Params[:n], before.Params) {
		t.Fatalf("slicing turned %+v into %+v", before, after)
	}
	if strings.Count(m.Source(), "\n") != strings.Count(sliced.Source(), "\n") {
		t.Fatal("slicing moved lines")
	}
}

func assemble(t *testing.T, m *ptx.Module) {
	t.Helper()
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip("no ptxas on PATH")
	}
	file := filepath.Join(t.TempDir(), "k.ptx")
	if err := os.WriteFile(file, []byte(m.Source()), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "ptxas", "-arch=sm_90", "-o", file+".cubin", file).CombinedOutput(); err != nil {
		t.Fatalf("ptxas: %v\n%s", err, out)
	}
}

func TestSlicedAssembles(t *testing.T) {
	for name, source := range map[string]string{
		"mixed": kernels, "place": kernels, "callsSquare": kernels, "empty": kernels, "k": byHand, "bare": byHand,
	} {
		t.Run(name, func(t *testing.T) {
			m := parse(t, source)
			sliced, err := m.Sliced(name)
			if err != nil {
				t.Fatal(err)
			}
			checkSliced(t, m, sliced, name)
			t.Run("ptxas", func(t *testing.T) { assemble(t, sliced) })
		})
	}
}

func TestSlicedRewritesOneEntry(t *testing.T) {
	const other = "\n.entry other() { mov.u32 a, %ctaid.y; }"
	m, err := parse(t, header+".entry k() {\nmov.u32 a, %ctaid.y; mov.u32 b, %nctaid.z; mov.u32 c, %tid.y; }"+other).Sliced("k")
	if err != nil {
		t.Fatal(err)
	}
	want := "\nmov.u32 a, %gears_slice_ctaid_y; mov.u32 b, %gears_slice_nctaid_z; mov.u32 c, %tid.y; }" + other
	if !strings.HasSuffix(m.Source(), want) {
		t.Errorf("source is\n%s", m.Source())
	}
	_, err = m.Sliced("k")
	wantError(t, err, "sliced already")
}

func TestSlicedRefusals(t *testing.T) {
	_, err := parse(t, kernels).Sliced("callsRow")
	wantError(t, err, "may call _Z3rowv, which reads %ctaid")
	for body, want := range map[string]string{
		"mov.v4.u32 {a,b,c,d}, %ctaid;":       "k.ptx:5: entry k cannot be split",
		"mov.u16 a, %nctaid.x;":               "32 bits at a time",
		"mov.u32 a, %clusterid.x;":            "it reads %clusterid",
		".reg .u32 %gears_slice_ctaid_x;":     "reserved name",
		"call g;":                             "may call f",
		"p: .callprototype _ (); call a, p; ": "may call f",
	} {
		_, err := parse(t, header+".func f() { mov.u32 a, %nctaid.x; } .alias g, f;\n.entry k() {"+body+"}").Sliced("k")
		wantError(t, err, want)
	}
}
