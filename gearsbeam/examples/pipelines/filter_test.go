package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

func TestFilterReportsBadFilesAndGoesOn(t *testing.T) {
	const width, height = 37, 20
	file, levels := fmt.Appendf(nil, "P5 %d %d 255\n", width, height), make([]uint16, width*height)
	for i := range levels {
		levels[i] = uint16(i * i % 251)
		file = append(file, byte(levels[i]))
	}
	var report strings.Builder
	c := newCommand(t)
	c.reporter = &report
	for name, contents := range map[string][]byte{"good": file, "torn": file[:100], "empty": nil, "text": []byte("hello"), "huge": []byte("P5 99999 99999 255\n")} {
		must(t, os.WriteFile(filepath.Join(c.in, name), contents, 0o666))
	}
	must(t, os.Mkdir(filepath.Join(c.in, "folder"), 0o777))
	must(t, c.filter(t.Context()))

	for _, want := range []string{`bad "torn": row`, `bad "empty"`, `bad "text": not a PGM`, `bad "huge"`, `bad "folder"`, "bad_pictures=5", "1 of 6 pictures"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("the report lacks %s:\n%s", want, &report)
		}
	}
	if names := namesIn(c.out); !slices.Equal(names, []string{files.Manifest, "good.png"}) {
		t.Fatalf("the folder holds %q", names)
	}

	rt, err := gearsbeam.Runtime()
	must(t, err)
	magnitudes, err := highpass.Picture(rt, levels, width, height, c.cutoff, gears.CPU)
	must(t, err)
	want, err := magnitudes.Take(t.Context())
	must(t, err)
	written, err := os.ReadFile(filepath.Join(c.out, "good.png"))
	must(t, err)
	decoded, err := png.Decode(bytes.NewReader(written))
	if got, ok := decoded.(*image.Gray); !ok || got.Stride != width || !bytes.Equal(got.Pix, want) {
		t.Errorf("the picture is not the filter's: %v", err)
	}
}
