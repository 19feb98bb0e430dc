package picture

import (
	"bytes"
	"encoding/binary"
)

// orientation returns the Exif orientation, 1 to 8, in the header of a JPEG file. Cameras store
// pixels as the sensor lay, and leave it to this tag to turn them. With no sound tag it is 1.
func orientation(header []byte) int {
	const app1, fill = 0xe1, 0xff
	for rest := header[min(2, len(header)):]; len(rest) >= 4 && rest[0] == fill; {
		if rest[1] == fill {
			rest = rest[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == app1 {
			return orientationTag(tiff)
		}
		rest = rest[end:]
	}
	return 1
}

func orientationTag(tiff []byte) int {
	const tag, entrySize = 0x112, 12
	if len(tiff) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := uint64(order.Uint32(tiff[4:]))
	if directory+2 > uint64(len(tiff)) {
		return 1
	}
	entries := tiff[directory+2:]
	for n := order.Uint16(tiff[directory:]); n > 0 && len(entries) >= entrySize; n-- {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value >= 1 && value <= 8 {
			return value
		}
		entries = entries[entrySize:]
	}
	return 1
}

// upright returns the picture as a viewer would show it.
func (g *Grey) upright(orientation int) *Grey {
	if orientation == 1 {
		return g
	}
	transposed := orientation > 4
	flipX := orientation%4 >= 2
	flipY := orientation%4 == 3 || orientation%4 == 0
	out := &Grey{g.Width, g.Height, make([]uint16, len(g.Levels))}
	if transposed {
		out.Width, out.Height = g.Height, g.Width
	}
	for i, level := range g.Levels {
		x, y := i%g.Width, i/g.Width
		if transposed {
			x, y = y, x
		}
		if flipX {
			x = out.Width - 1 - x
		}
		if flipY {
			y = out.Height - 1 - y
		}
		out.Levels[y*out.Width+x] = level
	}
	return out
}
