package main

import (
	"image"
	"image/color"
)

// shades are few enough for their edges to show as isotherms.
const shades = 32

// picture draws a square of cells from black through red and yellow to white.
func picture(cells []float32, side int) image.Image {
	var palette color.Palette
	for i := range shades {
		glow := 3 * 255 * i / (shades - 1)
		channel := func(n int) uint8 { return uint8(min(max(glow-255*n, 0), 255)) }
		palette = append(palette, color.RGBA{channel(0), channel(1), channel(2), 255})
	}
	img := image.NewPaletted(image.Rect(0, 0, side, side), palette)
	for i, t := range cells {
		img.Pix[i] = uint8(min((t-ambient)/(hot-ambient)*shades, shades-1))
	}
	return img
}
