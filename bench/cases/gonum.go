package cases

import (
	"runtime"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/internal/parallel"
)

// A gonumFilter is the high-pass filter in float64, on every core. It is a peer, and the reference.
type gonumFilter struct {
	side   int
	image  []float32
	radius float64
	bins   []complex128
	idle   chan *transformer
}

// A transformer is what one goroutine needs: a plan, and room for a batch of columns.
type transformer struct {
	*fourier.CmplxFFT
	columns []complex128
}

// batch is how many columns are copied out together, so that whole cache lines are used.
const batch = 8

func newGonumFilter(side int, input []float32) *gonumFilter {
	f := &gonumFilter{
		side: side, image: input[:side*side], radius: float64(input[side*side]) * float64(side),
		bins: make([]complex128, side*side), idle: make(chan *transformer, runtime.GOMAXPROCS(0)),
	}
	for range cap(f.idle) {
		f.idle <- &transformer{fourier.NewCmplxFFT(side), make([]complex128, batch*side)}
	}
	return f
}

// apply leaves the filtered image in the real parts of bins.
func (f *gonumFilter) apply() {
	scale := 1 / float64(len(f.bins))
	f.eachBatch(func(t *transformer, lo, hi int) {
		for y := lo; y < hi; y++ {
			row := f.row(y)
			for x, level := range f.image[y*f.side:][:f.side] {
				row[x] = complex(float64(level)*scale, 0)
			}
			t.Coefficients(row, row)
		}
	})
	f.eachBatch(f.filterColumns)
	f.eachBatch(func(t *transformer, lo, hi int) {
		for y := lo; y < hi; y++ {
			t.Sequence(f.row(y), f.row(y))
		}
	})
}

func (f *gonumFilter) filterColumns(t *transformer, lo, hi int) {
	side := f.side
	for y := range side {
		for i, value := range f.row(y)[lo:hi] {
			t.columns[i*side+y] = value
		}
	}
	for x := lo; x < hi; x++ {
		column := t.columns[(x-lo)*side:][:side]
		for y := range t.Coefficients(column, column) {
			if kx, ky := min(x, side-x), min(y, side-y); float64(kx*kx+ky*ky) < f.radius*f.radius {
				column[y] = 0
			}
		}
		t.Sequence(column, column)
	}
	for y := range side {
		for i := range hi - lo {
			f.row(y)[lo+i] = t.columns[i*side+y]
		}
	}
}

func (f *gonumFilter) row(y int) []complex128 { return f.bins[y*f.side:][:f.side] }

func (f *gonumFilter) eachBatch(work func(t *transformer, lo, hi int)) {
	parallel.For(f.side, batch, func(lo, hi int) {
		t := <-f.idle
		work(t, lo, hi)
		f.idle <- t
	})
}

func gonumTrial(side int, input []byte) (harness.Trial, error) {
	f := newGonumFilter(side, harness.Values[float32](input))
	return harness.Trial{
		Start: func() error { f.apply(); return nil },
		Result: func() ([]byte, error) {
			pixels := make([]float32, len(f.bins))
			for i, bin := range f.bins {
				pixels[i] = float32(real(bin))
			}
			return harness.Bytes(pixels), nil
		},
	}, nil
}
