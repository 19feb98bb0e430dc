// Package picture reads PGM, PNG and JPEG files as grey levels, and writes PGM and PNG.
package picture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"strings"
)

// Grey is a picture's grey levels, row by row from the top. Zero is black; white depends on the file.
type Grey struct {
	Width, Height int
	Levels        []uint16
}

// maxHeader bounds what may precede a file's dimensions, which is kept to be read a second time.
const maxHeader = 64 << 20

// Read decodes a picture, whose format it tells from the first bytes. It refuses a side of more
// than maxSide before it allocates any pixels.
func Read(r io.Reader, maxSide int) (*Grey, error) {
	in := bufio.NewReader(r)
	// An editor may have saved a text PGM with a byte order mark.
	if mark, _ := in.Peek(3); string(mark) == "\uFEFF" {
		_, _ = in.Discard(len(mark)) // they are buffered
	}
	start, err := in.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("P2")), bytes.HasPrefix(start, []byte("P5")):
		return readPGM(in, maxSide)
	case bytes.HasPrefix(start, []byte("\x89PNG")):
		g, _, err := decode(in, maxSide, png.DecodeConfig, png.Decode)
		return g, err
	case bytes.HasPrefix(start, []byte("\xff\xd8")):
		g, header, err := decode(in, maxSide, jpeg.DecodeConfig, jpeg.Decode)
		if err != nil {
			return nil, err
		}
		return g.upright(orientation(header)), nil
	}
	return nil, fmt.Errorf("not a PGM (P2 or P5), PNG or JPEG file: it starts with %+q", start)
}

func checkSize(width, height, maxSide int) error {
	if width < 1 || height < 1 || width > maxSide || height > maxSide {
		return fmt.Errorf("the picture is %d×%d, but each side must be from 1 to %d", width, height, maxSide)
	}
	return nil
}

// decode also returns the start of the file, up to its dimensions at least.
func decode(r io.Reader, maxSide int, config func(io.Reader) (image.Config, error), pixels func(io.Reader) (image.Image, error)) (*Grey, []byte, error) {
	var header bytes.Buffer
	c, err := config(io.TeeReader(io.LimitReader(r, maxHeader), &header))
	if header.Len() == maxHeader {
		return nil, nil, fmt.Errorf("no dimensions in the first %d MiB", maxHeader>>20)
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	if err := checkSize(c.Width, c.Height, maxSide); err != nil {
		return nil, nil, err
	}
	img, err := pixels(io.MultiReader(bytes.NewReader(header.Bytes()), r))
	if err != nil {
		return nil, nil, explain(err)
	}
	return greyOf(img), header.Bytes(), nil
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut short")
	}
	return err
}

// greyOf takes the luminance of img over white, so that dark lines on a clear ground stay visible.
func greyOf(img image.Image) *Grey {
	size := img.Bounds().Size()
	g := &Grey{size.X, size.Y, make([]uint16, 0, size.X*size.Y)}
	at := func(x, y int) color.RGBA64 {
		r, g, b, a := img.At(x, y).RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: uint16(a)}
	}
	if fast, ok := img.(image.RGBA64Image); ok {
		at = fast.RGBA64At
	}
	for y := range size.Y {
		for x := range size.X {
			c := at(x, y)
			luminance := (299*uint32(c.R) + 587*uint32(c.G) + 114*uint32(c.B) + 500) / 1000
			g.Levels = append(g.Levels, uint16(luminance)+0xffff-c.A)
		}
	}
	return g
}

// An Encoder writes a picture in one format.
type Encoder func(io.Writer, *image.Gray) error

// EncoderFor picks the format by the extension of path. Standard output, "-", gets PGM.
func EncoderFor(path string) (Encoder, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".pgm", path == "-":
		return writePGM, nil
	case extension == ".png":
		return func(w io.Writer, img *image.Gray) error { return png.Encode(w, img) }, nil
	}
	return nil, fmt.Errorf("%q must end in .pgm or .png", path)
}
