// Package numbers turns a text of numbers into integer keys, and sorted keys
// back into the numbers as they were spelled. Both directions use every core.
//
// Plain integers are their own keys. For any other text a key holds the leading
// bits of a number's rank, and below them where the number stands in the text.
// Writing copies each number from there, and compares those whose leading bits
// tie digit by digit. So nothing is rounded, however long or large it is.
package numbers

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxText is the most bytes that Read accepts.
const MaxText = 16 << 30

// ErrTooLong reports a text past MaxText.
var ErrTooLong = fmt.Errorf("longer than the limit of %d GiB", MaxText>>30)

// A List is the numbers of one text.
type List struct {
	blocks []*block
	len    int

	// plain says that the blocks' values are integers and not ranks.
	plain       bool
	least, most int64
}

// Read reads numbers separated by white space. The error for a bad token gives
// its line.
func Read(r io.Reader) (*List, error) {
	r = transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop))
	var (
		list    List
		parsers sync.WaitGroup
		failed  atomic.Bool
	)
	unparsed := make(chan *block, runtime.GOMAXPROCS(0))
	for range cap(unparsed) {
		parsers.Go(func() {
			scratch := make([]int64, blockSize/2)
			for b := range unparsed {
				if b.parse(scratch); b.err != nil {
					failed.Store(true)
				}
			}
		})
	}
	err := split(r, MaxText, func(text []byte) bool {
		b := &block{text: text}
		list.blocks = append(list.blocks, b)
		unparsed <- b
		return !failed.Load()
	})
	close(unparsed)
	parsers.Wait()
	if err != nil {
		return nil, err
	}
	if failed.Load() {
		return nil, list.firstError()
	}
	list.survey()
	return &list, nil
}

// split yields the text of r in blocks, until yield returns false. It cuts a
// token only if that is longer than a block, which is then a bad token.
func split(r io.Reader, limit int64, yield func([]byte) bool) error {
	var carried []byte
	for {
		text := make([]byte, blockSize)
		n, err := fill(r, text, copy(text, carried))
		if limit -= int64(n - len(carried)); limit < 0 {
			return ErrTooLong
		}
		if errors.Is(err, io.EOF) {
			yield(text[:n])
			return nil
		} else if err != nil {
			return err
		}
		end := n
		for end > 0 && !isSpace(text[end-1]) {
			end--
		}
		if end == 0 {
			end = n
		}
		if carried = text[end:]; !yield(text[:end]) {
			return nil
		}
	}
}

// fill reads into text[n:]. Unlike io.ReadFull it leaves io.ErrUnexpectedEOF to
// mean that the source was cut short.
func fill(r io.Reader, text []byte, n int) (_ int, err error) {
	for n < len(text) && err == nil {
		var read int
		read, err = r.Read(text[n:])
		n += read
	}
	return n, err
}

func (l *List) firstError() error {
	bad := l.blocks[slices.IndexFunc(l.blocks, func(b *block) bool { return b.err != nil })]
	var feeds, returns int
	for _, b := range l.blocks {
		text := b.text
		if b == bad {
			text = text[:b.errAt]
		}
		feeds += bytes.Count(text, []byte{'\n'})
		returns += bytes.Count(text, []byte{'\r'})
		if b == bad {
			break
		}
	}
	if feeds == 0 {
		feeds = returns
	}
	return fmt.Errorf("line %d: %.40q %w", feeds+1, bad.tokenAt(bad.errAt), bad.err)
}
