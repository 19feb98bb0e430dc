package filterfolder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/examples/fft/highpass"
	"github.com/gogears/gogears/examples/fft/picture"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

const (
	extension = ".png"
	maxName   = 255 - len(extension)
)

var badPictures = beam.NewCounter("filterfolder", "bad_pictures")

func init() {
	register.DoFn4x1[context.Context, string, func(string, gearsbeam.Array[uint16]), func(outcome), error](&readFn{})
}

// An outcome is what became of a file: it has a staged result, or a problem.
type outcome struct{ Name, Staged, Problem string }

type readFn struct{ Folder string }

func (fn *readFn) ProcessElement(ctx context.Context, name string, good func(string, gearsbeam.Array[uint16]), bad func(outcome)) error {
	grey, problem, err := read(ctx, fn.Folder, name)
	switch {
	case err != nil:
		return fmt.Errorf("reading %s: %w", name, err)
	case problem != nil:
		badPictures.Inc(ctx, 1)
		bad(outcome{Name: name, Problem: problem.Error()})
	default:
		good(name, gearsbeam.ArrayOf(grey.Levels, grey.Width, grey.Height))
	}
	return nil
}

// read tells a problem with the file, which a retry would meet again, from an error of the
// storage, which must fail the bundle.
func read(ctx context.Context, folder, name string) (grey *picture.Grey, problem, err error) {
	if len(name) > maxName {
		return nil, fmt.Errorf("the name is too long to take %s", extension), nil
	}
	err = files.Read(ctx, files.Join(folder, name), func(r io.Reader) error {
		source := &watched{r: r}
		grey, problem = picture.Read(source, highpass.MaxSide)
		return source.err
	})
	for _, lasting := range []error{fs.ErrNotExist, fs.ErrPermission, syscall.EISDIR, syscall.ELOOP} {
		if errors.Is(err, lasting) {
			return nil, lasting, nil
		}
	}
	return grey, problem, err
}

// watched keeps a reader's error, which a decoder may turn into one about the format.
type watched struct {
	r   io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
