package main

import (
	"bytes"
	"flag"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
)

var update = flag.Bool("update", false, "draw the pictures in docs again")

// gear reports whether a point lies on a spoked gear wheel at the origin.
func gear(x, y, radius, teeth, turn float64) bool {
	r, angle := math.Hypot(x, y), math.Atan2(y, x)+turn
	rim := radius + 8*max(-1, min(1, 2*math.Sin(teeth*angle)))
	window := r > 0.32*radius && r < 0.72*radius && r*math.Abs(math.Sin(2.5*angle))/2.5 > 0.08*radius
	return r < rim && r > 0.13*radius && !window
}

// scene is three gears under uneven light, which is what the filter takes away.
func scene(width, height int) *image.Gray {
	const samples = 4
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		var cover float64
		x, y := float64(i%width), float64(i/width)
		for s := range samples * samples {
			x, y := x+float64(s%samples)/samples, y+float64(s/samples)/samples
			if gear(x-124, y-150, 100, 20, 0.02) || gear(x-283, y-90, 60, 12, -0.118) || gear(x-314, y-200, 45, 9, 0.275) {
				cover += 1.0 / (samples * samples)
			}
		}
		light := math.Exp(-((x-200)*(x-200) + (y-130)*(y-130)) / 30000)
		img.Pix[i] = uint8(15 + 130*light + 100*cover)
	}
	return img
}

func decodeGrey(t *testing.T, path string) []uint8 {
	t.Helper()
	img, err := png.Decode(strings.NewReader(contents(t, path)))
	must(t, err)
	grey, ok := img.(*image.Gray)
	if !ok {
		t.Fatalf("%s is not 8-bit grey", path)
	}
	return grey.Pix
}

func TestThePictureInTheDocsIsCurrent(t *testing.T) {
	const before, after = "../../docs/fft-before.png", "../../docs/fft-after.png"
	out := filepath.Join(t.TempDir(), "after.png")
	if *update {
		var file bytes.Buffer
		must(t, png.Encode(&file, scene(400, 300)))
		must(t, os.WriteFile(before, file.Bytes(), 0o644))
		out = after
	}
	if r := clitest.Run(run, "", "-in", before, "-out", out); r.Code != 0 {
		t.Fatalf("got %+v", r)
	}
	if !bytes.Equal(decodeGrey(t, out), decodeGrey(t, after)) {
		t.Errorf("%s is stale: run go test -run Docs -update", after)
	}
}
