// Package reference is the high-pass filter as it is defined, in float64 and with no short cut,
// for checking the kernels.
package reference

import (
	"math"
	"math/cmplx"
)

// HighPass transforms an image whose sides are powers of two, zeroes each bin with
// (kx/width)² + (ky/height)² < cutoff², and transforms it back.
func HighPass(image []float64, width int, cutoff float64) []float64 {
	height := len(image) / width
	data := make([]complex128, len(image))
	for i, v := range image {
		data[i] = complex(v, 0)
	}
	data = transposedDFT(transposedDFT(data, width, -1), height, -1)
	for i := range data {
		if fx, fy := frequency(i%width, width), frequency(i/width, height); fx*fx+fy*fy < cutoff*cutoff {
			data[i] = 0
		}
	}
	out := make([]float64, len(image))
	for i, v := range transposedDFT(transposedDFT(data, width, 1), height, 1) {
		out[i] = real(v) / float64(len(image))
	}
	return out
}

func frequency(k, n int) float64 { return float64(min(k, n-k)) / float64(n) }

// transposedDFT transforms each row of n values, and returns the results as columns.
func transposedDFT(data []complex128, n int, sign float64) []complex128 {
	roots := make([]complex128, n)
	for k := range roots {
		roots[k] = cmplx.Rect(1, sign*2*math.Pi*float64(k)/float64(n))
	}
	out, row, rows := make([]complex128, len(data)), make([]complex128, n), len(data)/n
	for y := range rows {
		dft(row, data[y*n:], roots, 1)
		for k, v := range row {
			out[k*rows+y] = v
		}
	}
	return out
}

// dft sets out to the transform of every stride-th value of in.
func dft(out, in, roots []complex128, stride int) {
	half := len(out) / 2
	if half == 0 {
		out[0] = in[0]
		return
	}
	dft(out[:half], in, roots, 2*stride)
	dft(out[half:], in[stride:], roots, 2*stride)
	for k := range half {
		even, odd := out[k], out[half+k]*roots[k*stride]
		out[k], out[half+k] = even+odd, even-odd
	}
}
