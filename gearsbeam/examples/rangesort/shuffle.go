package rangesort

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

func init() {
	register.DoFn3x1[context.Context, located, func(int, piece), error](&scatterFn{})
	register.DoFn3x3[context.Context, int, func(*piece) bool, int, keys, error](&joinFn{})
}

// A piece is the keys that one block has of one range, or else where they were spilled.
type piece struct {
	Keys    keys
	Spilled span
}

// scatterFn emits a block's pieces, under the numbers of their ranges.
type scatterFn struct {
	Out   files.Output
	Spill bool
}

func (fn *scatterFn) ProcessElement(ctx context.Context, l located, emit func(int, piece)) (err error) {
	values, ends := l.grouped()
	var staged string
	if fn.Spill {
		if staged, err = stage(ctx, fn.Out, values); err != nil {
			return err
		}
	}
	start := 0
	for number, end := range ends {
		switch {
		case end == start:
		case fn.Spill:
			emit(number, piece{Spilled: span{Path: files.Join(fn.Out.Folder, staged), Skip: int64(start), Count: int64(end - start)}})
		default:
			emit(number, piece{Keys: gearsbeam.ArrayOf(values[start:end])})
		}
		start = end
	}
	return nil
}

// joinFn puts the pieces of a range together.
type joinFn struct{ Share int }

func (fn *joinFn) ProcessElement(ctx context.Context, number int, next func(*piece) bool) (int, keys, error) {
	all := make([]int64, 0, fn.Share)
	for p := (piece{}); next(&p); {
		if len(all)+p.Keys.Len()+int(p.Spilled.Count) > fn.Share {
			return 0, keys{}, fmt.Errorf("range %d has more than the share of %d keys; if the input did not change meanwhile, try another share", number, fn.Share)
		}
		all = append(all, p.Keys.Values()...)
		if from := len(all); p.Spilled.Count > 0 {
			all = all[:from+int(p.Spilled.Count)]
			if err := p.Spilled.read(ctx, all[from:]); err != nil {
				return 0, keys{}, err
			}
		}
	}
	return number, gearsbeam.ArrayOf(all), nil
}
