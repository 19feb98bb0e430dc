package ptx_test

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/ptx"
)

//go:embed testdata/kernels.ptx
var kernels string

const header = ".version 7.0\n.target sm_75\n.address_size 64\n"

func parse(t *testing.T, source string) *ptx.Module {
	t.Helper()
	m, err := ptx.Parse("k.ptx", source)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func entry(t *testing.T, m *ptx.Module, name string) *ptx.Entry {
	t.Helper()
	e, err := m.Entry(name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error is %v, want one with %q", err, text)
	}
}

func TestCompilerOutput(t *testing.T) {
	m := parse(t, kernels)
	if want := []string{"mixed", "place", "callsRow", "callsSquare", "empty", "_Z7mangledPf"}; !slices.Equal(m.Entries(), want) {
		t.Errorf("entries are %v, want %v", m.Entries(), want)
	}
	want := &ptx.Entry{Name: "mixed", ParamBytes: 64, Params: []ptx.Param{
		{Name: "mixed_param_0", Type: ".u8", Kind: ptx.Unsigned, Size: 1, Align: 1, Offset: 0},
		{Name: "mixed_param_1", Type: ".f64", Kind: ptx.Float, Size: 8, Align: 8, Offset: 8},
		{Name: "mixed_param_2", Type: ".u16", Kind: ptx.Unsigned, Size: 2, Align: 2, Offset: 16},
		{Name: "mixed_param_3", Type: ".b8", Kind: ptx.Bytes, Size: 24, Align: 8, Offset: 24},
		{Name: "mixed_param_4", Type: ".f32", Kind: ptx.Float, Size: 4, Align: 4, Offset: 48},
		{Name: "mixed_param_5", Type: ".u64", Kind: ptx.Unsigned, Size: 8, Align: 8, Offset: 56},
	}}
	if got := entry(t, m, "mixed"); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := entry(t, m, "place").MaxBlock; got != [3]int{128, 1, 1} {
		t.Errorf("MaxBlock is %v", got)
	}
	_, err := m.Entry("mangled")
	wantError(t, err, `k.ptx has no entry "mangled"; it has mixed, place,`)
	wantError(t, err, `extern "C"`)
}

const byHand = header + `
.file 1 "a//b{.cu"
/* .entry hidden() { */
.global .u32 table[2] = {1, 2};
.entry k(.param.s32 n, .param.u64.ptr.global.align 32 p, .param .b16 pair[0x2]);
.entry k(.param.s32 n, .param.u64.ptr.global.align 32 p, .param .b16 pair[0x2] // )
) .pragma "nounroll"; .reqntid 8, 4 { { .reg .u32 r; mov.u32 r, %nctaid.z; } ret; }
.entry bare { ret; }
`

func TestHandWrittenForms(t *testing.T) {
	m := parse(t, byHand)
	want := &ptx.Entry{Name: "k", ParamBytes: 20, RequiredBlock: [3]int{8, 4, 1}, Params: []ptx.Param{
		{Name: "n", Type: ".s32", Kind: ptx.Signed, Size: 4, Align: 4},
		{Name: "p", Type: ".u64", Kind: ptx.Unsigned, Size: 8, Align: 8, Offset: 8, Pointer: true},
		{Name: "pair", Type: ".b16", Kind: ptx.Bytes, Size: 4, Align: 2, Offset: 16},
	}}
	if got := entry(t, m, "k"); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if !slices.Equal(m.Entries(), []string{"k", "bare"}) {
		t.Errorf("entries are %v", m.Entries())
	}
}

func TestFilesAsSaved(t *testing.T) {
	clean := "// caf?\n" + kernels
	for name, source := range map[string]string{
		"UTF-8":   "// café\n" + kernels,
		"Latin-1": "// caf\xe9\n" + kernels,
		"BOM":     "\ufeff" + clean,
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":      strings.ReplaceAll(clean, "\n", "\r"),
		"NUL":     clean + "\x00",
	} {
		if parse(t, source).Source() != clean {
			t.Errorf("%s: the source differs from the clean file's", name)
		}
	}
}

func TestBadSource(t *testing.T) {
	for _, c := range [][2]string{
		{"", "k.ptx:1: expected PTX"},
		{"\n__global__ void k() {}", "k.ptx:2: expected PTX"},
		{"\x7fELF\x02\x01", "cubin"},
		{"\x50\xed\x55\xba\x01", "fat binary"},
		{"\xff\xfe.\x00v\x00", "UTF-16"},
		{header + "\x00.entry k {}", "k.ptx:4: a NUL"},
		{header + ".entry\u00a0k {}", `k.ptx:4: character '\u00a0'`},
		{header + "/* x", "k.ptx:4: this comment is never closed"},
		{header + `.file 1 "x`, "k.ptx:4: this string is never closed"},
		{header + ".entry k() {\n{}", `k.ptx:4: this "{" is never closed`},
		{header + "}", "closes nothing"},
		{header + ".entry k()", "expected the body of k"},
		{header + ".entry k(\n.param .u32 a\n.param .u32 b) {}", `k.ptx:6: expected ")"`},
		{header + ".entry k(.param a) {}", "no type"},
		{header + ".entry k(.param .b8 a[0]) {}", "positive"},
		{header + ".entry k {}\n.entry k {}", "k.ptx:5: entry k is defined twice"},
		{strings.Repeat(" ", ptx.MaxSource+1), "past the limit"},
	} {
		_, err := ptx.Parse("k.ptx", c[0])
		wantError(t, err, c[1])
	}
}

func TestUnusableEntryLeavesOthers(t *testing.T) {
	for param, want := range map[string]string{
		".texref a":              "k.ptx:4: parameter a of entry k is .texref",
		".align 64 .b8 a[128]":   "alignment 64",
		".b64 a[999999][999999]": "past the limit",
	} {
		m := parse(t, header+".entry k(.param "+param+") {}\n.entry other {}")
		entry(t, m, "other")
		_, err := m.Entry("k")
		wantError(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(byHand)
	f.Add(header + ".func (.param .b32 r) f() { mov.u32 a, %ctaid.x; } .alias g, f; .entry k() { call g; } // é")
	f.Fuzz(func(t *testing.T, source string) {
		m, err := ptx.Parse("k.ptx", source)
		if err != nil {
			wantError(t, err, "k.ptx:")
			return
		}
		if strings.ContainsFunc(m.Source(), func(r rune) bool { return r == 0 || r > '~' }) {
			t.Fatalf("source is not ASCII: %q", m.Source())
		}
		if parse(t, m.Source()).Source() != m.Source() {
			t.Fatal("parsing again changed the source")
		}
		for _, name := range m.Entries() {
			if e, err := m.Entry(name); err == nil {
				checkLayout(t, e)
			}
			if sliced, err := m.Sliced(name); err == nil {
				checkSliced(t, m, sliced, name)
			}
		}
	})
}

func checkLayout(t *testing.T, e *ptx.Entry) {
	t.Helper()
	end := 0
	for _, p := range e.Params {
		if p.Size <= 0 || p.Offset < end || p.Offset >= end+p.Align || p.Offset%p.Align != 0 {
			t.Fatalf("bad layout: %+v", e)
		}
		end = p.Offset + p.Size
	}
	if end != e.ParamBytes {
		t.Fatalf("bad size: %+v", e)
	}
}
