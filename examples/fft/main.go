// Command fft keeps only the fine detail of a picture, with a high-pass filter.
//
//	fft -in IMAGE -out IMAGE [-cutoff 0.125]
//
// It reads PGM, PNG and JPEG, and writes PGM or PNG.
package main

import (
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"time"

	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/examples/fft/picture"
	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/internal/outfile"
)

func main() { cli.Main("fft", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	in := cmd.Flags.String("in", "", "PGM, PNG or JPEG `file` to read, or - for standard input")
	out := cmd.Flags.String("out", "", "`file` to write, ending in .pgm or .png, or - for PGM on standard output")
	cutoff := cmd.Flags.Float64("cutoff", 0.125, "remove frequencies below this many `cycles` a pixel")
	if err := cmd.Parse(); err != nil {
		return err
	}
	if *in == "" || *out == "" {
		return cli.Usagef("both -in and -out are needed")
	}
	if *cutoff < 0 || math.IsNaN(*cutoff) {
		return cli.Usagef("-cutoff must be zero or more, not %v", *cutoff)
	}
	encode, err := picture.EncoderFor(*out)
	if err != nil {
		return cli.Usagef("-out %v", err)
	}

	grey, err := read(*in, cmd.Stdin)
	if err != nil {
		return err
	}
	result, err := filter(ctx, cmd, grey, *cutoff)
	if err != nil {
		return err
	}
	return outfile.Write(ctx, *out, cmd.Stdout, func(w io.Writer) error { return encode(w, result) })
}

func read(path string, in io.Reader) (*picture.Grey, error) {
	name := "standard input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		name, in = path, f
	}
	grey, err := picture.Read(in, highpass.MaxSide)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return grey, nil
}

func filter(ctx context.Context, cmd *cli.Command, grey *picture.Grey, cutoff float64) (*image.Gray, error) {
	rt, err := cmd.Start()
	if err != nil {
		return nil, err
	}

	start := time.Now()
	magnitudes, err := highpass.Picture(rt, grey.Levels, grey.Width, grey.Height, cutoff, cmd.Device)
	if err != nil {
		return nil, err
	}
	pixels, err := magnitudes.Take(ctx)
	if err != nil {
		return nil, err
	}
	elapsed := time.Since(start)

	fmt.Fprintf(cmd.Stderr, "filtered %d×%d pixels\n", grey.Width, grey.Height)
	cmd.Report(cmd.Stderr, rt, elapsed)
	return &image.Gray{Pix: pixels, Stride: grey.Width, Rect: image.Rect(0, 0, grey.Width, grey.Height)}, nil
}
