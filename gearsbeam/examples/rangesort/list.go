package rangesort

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// list returns a span for each file.
func list(ctx context.Context, pattern string) (spans []span, err error) {
	err = files.With(ctx, pattern, func(fs filesystem.Interface) error {
		paths, err := fs.List(ctx, pattern)
		if err != nil {
			return fmt.Errorf("%s: %w", pattern, err)
		}
		if len(paths) == 0 {
			return fmt.Errorf("no file matches %q", pattern)
		}
		var first int64
		for _, path := range slices.Sorted(slices.Values(paths)) {
			if err := checkLocal(path); err != nil {
				return err
			}
			size, err := fs.Size(ctx, path)
			if err != nil {
				return err
			}
			if size%keyBytes != 0 {
				return fmt.Errorf("%s has %d bytes, which is no whole number of %d-byte keys", path, size, keyBytes)
			}
			spans = append(spans, span{Path: path, Count: size / keyBytes, First: first})
			first += size / keyBytes
		}
		return nil
	})
	return spans, err
}

var decimals = regexp.MustCompile(`^\x{feff}?[-+.,;\d\s]+$`)

// checkLocal refuses what only a file's size would let pass for keys: a pipe, whose size is zero,
// a folder, and one text in eight. Beam's file systems tell nothing of a file's kind.
func checkLocal(path string) error {
	if strings.Contains(path, "://") {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no regular file; give a pattern of files, such as 'keys/*', since each is read twice", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 4096))
	if decimals.Match(head) {
		return fmt.Errorf("%s is text, but keys are little-endian int64s", path)
	}
	return err
}
