package rangesort

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

func init() {
	register.DoFn3x2[context.Context, int, keys, part, error](&writeFn{})
	register.DoFn4x1[context.Context, []byte, func(*sample) bool, func(*part) bool, error](&publishFn{})
}

// A part is a sorted range that has been staged.
type part struct {
	Number      int
	Staged      string
	Least, Most int64
	Tally       tally
}

type writeFn struct{ Out files.Output }

func (fn *writeFn) ProcessElement(ctx context.Context, number int, sorted keys) (part, error) {
	values := sorted.Values()
	if !slices.IsSorted(values) {
		return part{}, fmt.Errorf("range %d is not sorted", number)
	}
	staged, err := stage(ctx, fn.Out, values)
	return part{number, staged, values[0], values[len(values)-1], tallyOf(values)}, err
}

func stage(ctx context.Context, out files.Output, values []int64) (string, error) {
	return out.Stage(ctx, func(w io.Writer) error {
		buffer := make([]byte, chunkKeys*keyBytes)
		for chunk := range slices.Chunk(values, chunkKeys) {
			for i, key := range chunk {
				binary.LittleEndian.PutUint64(buffer[i*keyBytes:], uint64(key))
			}
			if _, err := w.Write(buffer[:len(chunk)*keyBytes]); err != nil {
				return err
			}
		}
		return nil
	})
}

// publishFn names the parts, once it has seen that they are in order and hold the input's keys.
// It has their number from the files' sizes, since Prism may start it although an earlier bundle has failed.
type publishFn struct {
	Out  files.Output
	Keys int64
}

func (fn *publishFn) ProcessElement(ctx context.Context, _ []byte, nextSample func(*sample) bool, nextPart func(*part) bool) error {
	var in, out tally
	for s := (sample{}); nextSample(&s); {
		in = in.plus(s.Tally)
	}
	var parts []part
	for p := (part{}); nextPart(&p); {
		parts, out = append(parts, p), out.plus(p.Tally)
	}
	if in.Count != fn.Keys || out.Count != fn.Keys {
		return fmt.Errorf("only %d of %d keys came through, since an earlier step failed", min(in.Count, out.Count), fn.Keys)
	}
	if in != out {
		return fmt.Errorf("the %d keys sorted are not the %d sampled; did the input change meanwhile?", out.Count, in.Count)
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.Number, b.Number) })

	var named []files.File
	var manifest strings.Builder
	digits := max(5, len(strconv.Itoa(len(parts))))
	for i, p := range parts {
		if i > 0 && parts[i-1].Most > p.Least {
			return fmt.Errorf("ranges %d and %d overlap", parts[i-1].Number, p.Number)
		}
		name := fmt.Sprintf("part-%0*d-of-%0*d", digits, i+1, digits, len(parts))
		named = append(named, files.File{Staged: p.Staged, Name: name})
		fmt.Fprintf(&manifest, "%s: %d keys from %d to %d\n", name, p.Tally.Count, p.Least, p.Most)
	}
	return fn.Out.Publish(ctx, named, manifest.String())
}
