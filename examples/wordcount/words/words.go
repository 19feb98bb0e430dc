// Package words counts the lines, words and bytes of a stream of any length.
package words

import (
	"context"
	"errors"
	"io"

	"github.com/gogears/gogears/gears"
)

// Counts are those of POSIX wc in the C locale: line feeds, runs of bytes between
// white space, and bytes.
type Counts struct{ Lines, Words, Bytes int64 }

const (
	// A block is still in a cache when it is counted.
	blockBytes = 1 << 20
	// ahead is how many blocks the reader may be in front of the gears.
	ahead = 8
)

// Count reads r to its end, in 8 MiB of memory. Blocks are counted on the device while later
// ones are read.
func Count(ctx context.Context, rt *gears.Runtime, device gears.Device, r io.Reader) (Counts, error) {
	s := rt.NewScope(ctx)
	defer s.Close()
	total, last, size := gears.NewValue(s, tally{}), byte(' '), int64(0)
	var ring [ahead]*gears.Array[byte]
	for turn := 0; ; turn = (turn + 1) % ahead {
		if turn == ahead-1 { // a failure must not wait for the end of the stream
			if err := total.Wait(ctx); err != nil {
				return Counts{}, err
			}
		}
		block, err := reclaim(ctx, ring[turn])
		if err != nil {
			return Counts{}, err
		}
		n, err := fill(r, block[1:])
		if err != nil && !errors.Is(err, io.EOF) {
			return Counts{}, err
		}
		block[0], last, size = last, block[n], size+int64(n)
		ring[turn] = gears.FromSlice(s, block[:1+n])
		s.Go(countGear(ring[turn], total).Iterate(n).On(device))
		if err != nil {
			t, err := total.Get(ctx)
			return Counts{t.lines, t.words, size}, err
		}
	}
}

// reclaim returns the memory of a block once that has been counted.
func reclaim(ctx context.Context, old *gears.Array[byte]) ([]byte, error) {
	if old == nil {
		return make([]byte, 1+blockBytes), ctx.Err()
	}
	block, err := old.Take(ctx)
	return block, errors.Join(err, ctx.Err())
}

// fill is io.ReadFull, but for the errors: a reader's own io.ErrUnexpectedEOF must
// not pass for the end.
func fill(r io.Reader, block []byte) (n int, err error) {
	for n < len(block) && err == nil {
		var more int
		more, err = r.Read(block[n:])
		n += more
	}
	return n, err
}
