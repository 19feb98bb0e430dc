// Command video turns raw grey frames on standard input into their fading outlines on
// standard output.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/video/trails"
)

const largestSide = 1 << 14

func main() { cli.Main("video", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	width := cmd.Flags.Int("width", 1920, "the `pixels` in a row")
	height := cmd.Flags.Int("height", 1080, "the `rows` in a frame")
	if err := cmd.Parse(); err != nil {
		return err
	}
	if min(*width, *height) < 1 || max(*width, *height) > largestSide {
		return cli.Usagef("-width and -height are from 1 to %d", largestSide)
	}
	rt, err := cmd.Start()
	if err != nil {
		return err
	}

	cmd.Measure(func(int64) float64 { return cli.Unknown })
	frames, start := 0, time.Now()
	err = trails.Draw(ctx, rt.Scope, trails.Video{
		Width: *width, Height: *height,
		Decode: func(frame []byte) error {
			n, err := io.ReadFull(cmd.Stdin, frame)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return fmt.Errorf("the last frame has %d bytes of %d: are -width and -height right?", n, len(frame))
			}
			return err
		},
		Encode: func(frame []byte) error {
			frames++
			_, err := cmd.Stdout.Write(frame)
			return err
		},
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.Stderr, "%-9s %d\n", "frames", frames)
	cmd.Report(cmd.Stderr, rt, time.Since(start))
	return nil
}
