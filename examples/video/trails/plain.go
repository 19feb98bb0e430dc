package trails

import (
	"errors"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/gogears/gogears/internal/parallel"
)

// PlainDraw is [Draw] on goroutines, to check it and to time it against. Decoding, drawing
// and encoding overlap, and the rows of a frame are drawn in parallel.
func PlainDraw(v Video) error {
	type frame struct{ pixels, result []byte }
	size := v.Width * v.Height
	free, decoded, drawn := make(chan frame, ahead), make(chan frame, ahead), make(chan frame, ahead)
	for range ahead {
		free <- frame{make([]byte, size), make([]byte, size)}
	}
	var stages errgroup.Group
	stages.Go(func() error {
		defer close(decoded)
		for f := range free {
			if err := v.Decode(f.pixels); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			decoded <- f
		}
		return nil
	})
	stages.Go(func() error {
		defer close(drawn)
		blurred, before := make([]byte, size), make([]byte, size)
		for f := range decoded {
			v.eachRow(f.pixels, func(at int, up, row, down []byte) { blurRow(blurred[at:], up, row, down) })
			v.eachRow(blurred, func(at int, up, row, down []byte) { outlineRow(f.result[at:], before[at:], up, row, down) })
			before = f.result
			drawn <- f
		}
		return nil
	})
	stages.Go(func() error {
		defer close(free)
		for f := range drawn {
			if err := v.Encode(f.result); err != nil {
				return err
			}
			free <- f
		}
		return nil
	})
	return stages.Wait()
}

func (v Video) eachRow(picture []byte, draw func(at int, up, row, down []byte)) {
	row := func(y int) []byte { return picture[min(max(y, 0), v.Height-1)*v.Width:][:v.Width] }
	parallel.For(v.Height, 1+1<<14/v.Width, func(lo, hi int) {
		for y := lo; y < hi; y++ {
			draw(y*v.Width, row(y-1), row(y), row(y+1))
		}
	})
}

// blurRow and outlineRow weigh each column once, and slide along the row.
func blurRow(to, up, row, down []byte) {
	to, up, down = to[:len(row)], up[:len(row)], down[:len(row)]
	column := func(x int) int32 { return weigh(int32(up[x]), int32(row[x]), int32(down[x])) }
	left, middle := column(0), column(0)
	for x := range row {
		right := column(min(x+1, len(row)-1))
		to[x] = byte((weigh(left, middle, right) + 8) >> 4)
		left, middle = middle, right
	}
}

func outlineRow(to, before, up, row, down []byte) {
	to, before, up, down = to[:len(row)], before[:len(row)], up[:len(row)], down[:len(row)]
	column := func(x int) (sum, slope int32) {
		return weigh(int32(up[x]), int32(row[x]), int32(down[x])), int32(down[x]) - int32(up[x])
	}
	left, leftSlope := column(0)
	middle, middleSlope := left, leftSlope
	for x := range row {
		right, rightSlope := column(min(x+1, len(row)-1))
		edge := min(abs(right-left)+abs(weigh(leftSlope, middleSlope, rightSlope)), 255)
		to[x] = byte(max(edge, int32(before[x])*7>>3))
		left, leftSlope, middle, middleSlope = middle, middleSlope, right, rightSlope
	}
}
