package picture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"
)

// A pgmReader splits the text of a PGM file into tokens. After the first error it does nothing.
type pgmReader struct {
	in    *bufio.Reader
	line  int
	token []byte
	ended byte // the white space that ended the last token
	err   error
}

func readPGM(in *bufio.Reader, maxSide int) (*Grey, error) {
	p := &pgmReader{in: in, line: 1}
	magic := string(p.next())
	if p.err == nil && magic != "P2" && magic != "P5" {
		return nil, fmt.Errorf("a PGM file starts with P2 or P5 and a space, not %+q", magic)
	}
	crlf := p.atCRLF()
	g := &Grey{Width: p.number("width", 0, math.MaxInt32), Height: p.number("height", 0, math.MaxInt32)}
	if p.err == nil {
		p.err = checkSize(g.Width, g.Height, maxSide)
	}
	white := p.number("greatest level", 1, math.MaxUint16)

	// Levels grows as they arrive, so a header alone cannot claim the memory.
	if magic == "P2" {
		for p.err == nil && len(g.Levels) < g.Width*g.Height {
			g.Levels = append(g.Levels, uint16(p.number("level", 0, white)))
		}
	} else {
		// One byte ends the header, since the first level may be a line feed. But where the first
		// line ended in two, so does this one.
		if crlf && p.atCRLF() {
			_, p.err = in.Discard(1)
		}
		p.readRaster(g, white)
	}
	p.expectEnd(g, magic)
	if p.err != nil {
		return nil, p.err
	}
	return g, nil
}

func (p *pgmReader) atCRLF() bool {
	next, _ := p.in.Peek(1)
	return p.err == nil && p.ended == '\r' && string(next) == "\n"
}

// next returns the next token, or nothing at the end of the file. A comment runs from # to the
// end of its line, and may touch a token.
func (p *pgmReader) next() []byte {
	const maxToken = 32
	p.token = p.token[:0]
	for comment := false; p.err == nil; {
		if p.ended == '\n' {
			p.line++
		}
		p.ended = 0
		c, err := p.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return p.token
		case err != nil:
			p.err = err
		case c == '#', comment && c != '\n' && c != '\r':
			comment = true
		case c == ' ', '\t' <= c && c <= '\r':
			if comment, p.ended = false, c; len(p.token) > 0 {
				return p.token
			}
		case len(p.token) == maxToken:
			p.err = fmt.Errorf("line %d: %+q... is not a number", p.line, p.token)
		default:
			p.token = append(p.token, c)
		}
	}
	return nil
}

func (p *pgmReader) number(what string, lowest, highest int) int {
	token := p.next()
	n, err := strconv.Atoi(string(token))
	switch {
	case p.err != nil:
	case len(token) == 0:
		p.err = fmt.Errorf("the file is cut short: it ends where a %s should be", what)
	case err != nil || n < lowest || n > highest:
		p.err = fmt.Errorf("line %d: the %s is %+q, not a whole number from %d to %d", p.line, what, token, lowest, highest)
	}
	return n
}

func (p *pgmReader) readRaster(g *Grey, white int) {
	if p.err != nil {
		return
	}
	size := 1
	if white > math.MaxUint8 {
		size = 2
	}
	row := make([]byte, g.Width*size)
	for y := range g.Height {
		if _, err := io.ReadFull(p.in, row); err != nil {
			p.err = fmt.Errorf("row %d of %d: %w", y+1, g.Height, explain(err))
			return
		}
		if len(g.Levels) == cap(g.Levels) {
			// The small steps of append would copy a large picture five times over.
			g.Levels = append(make([]uint16, 0, min(16*(y+1), g.Height)*g.Width), g.Levels...)
		}
		for x := range g.Width {
			level := uint16(row[x])
			if size == 2 {
				level = binary.BigEndian.Uint16(row[2*x:])
			}
			if int(level) > white {
				p.err = fmt.Errorf("row %d, column %d: level %d is above the header's greatest, %d", y+1, x+1, level, white)
				return
			}
			g.Levels = append(g.Levels, level)
		}
	}
}

// expectEnd refuses data past the last pixel, which means that the header is wrong and the rows
// were misread. A further picture may follow, as the format allows.
func (p *pgmReader) expectEnd(g *Grey, magic string) {
	if p.err != nil {
		return
	}
	if rest := p.next(); len(p.token) > 0 && string(rest) != magic {
		p.err = fmt.Errorf("there is more data than the %d×%d pixels that the header gives", g.Width, g.Height)
	}
}

func writePGM(w io.Writer, img *image.Gray) error {
	size := img.Rect.Size()
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "P5\n%d %d\n255\n", size.X, size.Y)
	for y := range size.Y {
		_, _ = out.Write(img.Pix[y*img.Stride:][:size.X]) // Flush reports any error.
	}
	return out.Flush()
}
