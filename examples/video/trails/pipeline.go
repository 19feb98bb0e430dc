// Package trails turns grey video into its outlines, which fade over the following frames.
package trails

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gogears/gogears/gears"
)

// ahead is how many frames may be between the decoder and the encoder.
const ahead = 4

// A Video is a stream of frames with a byte for each pixel, row by row.
type Video struct {
	Width, Height int
	// Decode fills in the next frame, or returns io.EOF. It is called on a goroutine of its own.
	Decode func(frame []byte) error
	// Encode is given each result, in order.
	Encode func(frame []byte) error
}

// A slot holds one frame on its way. Slots are used in turn, so memory is bounded. Its slices
// are lent to the runtime as arrays and taken back, which copies nothing on the CPU.
type slot struct {
	in, out                []byte
	frame, blurred, result *gears.Array[byte]
}

// Draw runs a video through the kernels. After a failure to decode, the frames before it
// are still encoded.
func Draw(ctx context.Context, parent *gears.Scope, v Video) error {
	if v.Width < 1 || v.Height < 1 {
		return fmt.Errorf("a frame of %d by %d has no pixels", v.Width, v.Height)
	}
	s := parent.NewScope(ctx)
	defer s.Close()
	free, drawn := make(chan slot, ahead), make(chan slot, ahead)
	for range ahead {
		size := v.Width * v.Height
		free <- slot{in: make([]byte, size), out: make([]byte, size), blurred: gears.NewArray[byte](s, v.Width, v.Height)}
	}
	var decoder errgroup.Group
	decoder.Go(func() error { return v.decodeAll(s, free, drawn) })
	err := v.encodeAll(ctx, drawn, free)
	return cmp.Or(err, decoder.Wait())
}

func (v Video) decodeAll(s *gears.Scope, free <-chan slot, drawn chan<- slot) error {
	defer close(drawn)
	trails := gears.NewArray[byte](s, v.Width, v.Height)
	for at := range free {
		if err := v.Decode(at.in); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		at.frame, at.result = gears.FromSlice(s, at.in, v.Width, v.Height), gears.FromSlice(s, at.out, v.Width, v.Height)
		s.Go(blurGear(at.frame, at.blurred).Iterate(v.Width, v.Height))
		s.Go(outlineGear(at.blurred, at.result).Iterate(v.Width, v.Height))
		s.Go(fadeGear(trails, at.result).Iterate(v.Width, v.Height))
		at.result.Prefetch(gears.CPU)
		drawn <- at
	}
	return nil
}

func (v Video) encodeAll(ctx context.Context, drawn <-chan slot, free chan<- slot) (err error) {
	defer close(free)
	for at := range drawn {
		if at.out, err = at.result.Take(ctx); err != nil {
			return err
		}
		if at.in, err = at.frame.Take(ctx); err != nil {
			return err
		}
		if err := v.Encode(at.out); err != nil {
			return err
		}
		free <- at
	}
	return nil
}
