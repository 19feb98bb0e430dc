package rangesort

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

const (
	keyBytes = 8
	// chunkKeys are converted from or to bytes at a time.
	chunkKeys = 1 << 14
)

func init() { register.DoFn2x0[span, func(span)](&cutFn{}) }

// A span is Count keys of a file, after the first Skip. First is its place in the whole input.
type span struct {
	Path               string
	Skip, Count, First int64
}

// cutFn cuts a file into blocks: spans of at most a share.
type cutFn struct{ Share int }

func (fn *cutFn) ProcessElement(file span, emit func(span)) {
	for skip, share := int64(0), int64(fn.Share); skip < file.Count; skip += share {
		emit(span{file.Path, skip, min(share, file.Count-skip), file.First + skip})
	}
}

func (s span) read(ctx context.Context, values []int64) error {
	err := files.Read(ctx, s.Path, func(r io.Reader) error {
		if err := skip(r, s.Skip*keyBytes); err != nil {
			return err
		}
		buffer := make([]byte, min(len(values), chunkKeys)*keyBytes)
		for chunk := range slices.Chunk(values, chunkKeys) {
			if _, err := io.ReadFull(r, buffer[:len(chunk)*keyBytes]); err != nil {
				return err
			}
			for i := range chunk {
				chunk[i] = int64(binary.LittleEndian.Uint64(buffer[i*keyBytes:]))
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading %d keys from key %d of %s: %w", s.Count, s.Skip, s.Path, err)
	}
	return nil
}

func skip(r io.Reader, bytes int64) (err error) {
	if file, ok := r.(io.Seeker); ok {
		_, err = file.Seek(bytes, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, r, bytes)
	}
	return err
}
