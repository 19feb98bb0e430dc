// Package trails turns grey video into its outlines, which fade over the following frames.
package trails

import (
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

// A slot holds one frame on its way. Slots are used in turn, so memory is bounded and a GPU
// can keep them page-locked.
type slot struct{ frame, blurred, result *gears.Array[byte] }

// Draw runs a video through the kernels. After a failure to decode, the frames before it
// are still encoded.
func Draw(ctx context.Context, parent *gears.Scope, v Video) error {
	if v.Width < 1 || v.Height < 1 {
		return fmt.Errorf("a frame of %d by %d has no pixels", v.Width, v.Height)
	}
	s := parent.NewScope(ctx)
	defer s.Close()
	picture := func() *gears.Array[byte] { return gears.NewArray[byte](s, v.Width, v.Height) }
	free, drawn := make(chan slot, ahead), make(chan slot, ahead)
	for range ahead {
		free <- slot{picture(), picture(), picture()}
	}

	var decoder errgroup.Group
	decoder.Go(func() error {
		defer close(drawn)
		pixels, before := make([]byte, v.Width*v.Height), picture()
		for at := range free {
			if err := v.Decode(pixels); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			if err := at.frame.CopyFrom(ctx, pixels, 0); err != nil {
				return err
			}
			s.Go(blurGear(at.frame, at.blurred).Iterate(v.Width, v.Height))
			s.Go(outlineGear(at.blurred, at.result).Iterate(v.Width, v.Height))
			s.Go(fadeGear(before, at.result).Iterate(v.Width, v.Height))
			at.result.Prefetch(gears.CPU)
			before = at.result
			drawn <- at
		}
		return nil
	})
	err := v.encodeAll(ctx, drawn, free)
	if decoding := decoder.Wait(); err == nil {
		return decoding
	}
	return err
}

func (v Video) encodeAll(ctx context.Context, drawn <-chan slot, free chan<- slot) error {
	defer close(free)
	pixels := make([]byte, v.Width*v.Height)
	for at := range drawn {
		if err := at.result.CopyTo(ctx, pixels, 0); err != nil {
			return err
		}
		free <- at
		if err := v.Encode(pixels); err != nil {
			return err
		}
	}
	return nil
}
