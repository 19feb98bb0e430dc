package ptx

import (
	"strings"
	"testing"
)

func FuzzANoteIsOneLineOfASCII(f *testing.F) {
	f.Add("ké\"r nels\n.go", "f\r\x00;ret;", 3)
	f.Add("a.go", "", -1)
	f.Fuzz(func(t *testing.T, file, decl string, line int) {
		want := SourceNote{file, decl, line}
		text := want.String()
		if got, ok := ParseNote(text); !ok || got != want || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%q gives %+v, %v", text, got, ok)
		}
	})
}
