package main

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/examples/video/trails"
	"github.com/gogears/gogears/gears"
)

// noise is a video of dim random frames, whose outlines do not all saturate.
func noise(width, height, frames int, out *bytes.Buffer) trails.Video {
	random := rand.New(rand.NewPCG(1, 1))
	return trails.Video{
		Width: width, Height: height,
		Decode: func(frame []byte) error {
			if frames--; frames < 0 {
				return io.EOF
			}
			for i := range frame {
				frame[i] = byte(random.IntN(200))
			}
			return nil
		},
		Encode: func(frame []byte) error { _, err := out.Write(frame); return err },
	}
}

func TestFramesAgreeWithPlainGoAndKeepTheirOrder(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for _, size := range [][3]int{{1, 1, 3}, {2, 7, 0}, {37, 5, 30}, {160, 90, 11}} {
			var got, want bytes.Buffer
			err := errors.Join(trails.Draw(t.Context(), rt.Scope, noise(size[0], size[1], size[2], &got)),
				trails.PlainDraw(noise(size[0], size[1], size[2], &want)))
			if err != nil || got.Len() != size[0]*size[1]*size[2] || !bytes.Equal(got.Bytes(), want.Bytes()) {
				t.Errorf("%v: %d bytes, which differ; %v", size, got.Len(), err)
			}
		}
	})
}

func TestAFailedEncoderStopsTheDecoder(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		endless, full := noise(8, 8, 1<<62, nil), errors.New("the disk is full")
		endless.Encode = func([]byte) error { return full }
		if err := trails.Draw(t.Context(), rt.Scope, endless); !errors.Is(err, full) {
			t.Error(err)
		}
	})
}

func TestCommand(t *testing.T) {
	const step, black, drawn = "\x00\x00\x20\x20", "\x00\x00\x00\x00", "\x20\x60\x60\x20" + "\x1c\x54\x54\x1c"
	flags := []string{"-width", "4", "-height", "1", "-device", "cpu"}
	if r := clitest.Run(run, step+black, flags...); r.Code != 0 || r.Stdout != drawn {
		t.Errorf("%#v", r)
	}
	if r := clitest.Run(run, step+black+"x", flags...); r.Code != 1 || r.Stdout != drawn || !strings.Contains(r.Stderr, "1 bytes of 4") {
		t.Errorf("a cut frame: %#v", r)
	}
	if r := clitest.Run(run, "", "-width", "0"); r.Code != 2 {
		t.Errorf("%+v", r)
	}
}
