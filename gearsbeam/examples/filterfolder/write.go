package filterfolder

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// Bad starts the manifest's line for a file that was left out.
const Bad = "bad "

func init() {
	register.DoFn3x2[context.Context, string, gearsbeam.Array[uint8], outcome, error](&writeFn{})
	register.DoFn3x1[context.Context, []byte, func(*outcome) bool, error](&publishFn{})
}

type writeFn struct{ Out files.Output }

func (fn *writeFn) ProcessElement(ctx context.Context, name string, pixels gearsbeam.Array[uint8]) (outcome, error) {
	size := pixels.Shape()
	staged, err := fn.Out.Stage(ctx, func(w io.Writer) error {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed} // fine detail hardly compresses
		return encoder.Encode(w, &image.Gray{Pix: pixels.Values(), Stride: size.X, Rect: image.Rect(0, 0, size.X, size.Y)})
	})
	return outcome{Name: name, Staged: staged}, err
}

// publishFn counts the outcomes, since Prism may start it although an earlier bundle has failed.
type publishFn struct {
	Out   files.Output
	Files int
}

func (fn *publishFn) ProcessElement(ctx context.Context, _ []byte, next func(*outcome) bool) error {
	var outcomes []outcome
	for o := (outcome{}); next(&o); {
		outcomes = append(outcomes, o)
	}
	if len(outcomes) != fn.Files {
		return fmt.Errorf("only %d of %d files came through, since an earlier step failed", len(outcomes), fn.Files)
	}
	slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.Name, b.Name) })

	var named []files.File
	var manifest strings.Builder
	for _, o := range outcomes {
		if o.Problem != "" {
			fmt.Fprintf(&manifest, "%s%q: %s\n", Bad, o.Name, o.Problem)
			continue
		}
		named = append(named, files.File{Staged: o.Staged, Name: o.Name + extension})
		fmt.Fprintf(&manifest, "ok %q\n", o.Name)
	}
	return fn.Out.Publish(ctx, named, manifest.String())
}
