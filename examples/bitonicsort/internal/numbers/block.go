package numbers

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
)

const (
	blockBits = 18
	blockSize = 1 << blockBits
)

// A block is a stretch of the text that ends between tokens.
type block struct {
	text []byte

	// values has one element for each token: the integer itself if plain is set,
	// and otherwise the token's rank.
	values []int64
	plain  bool
	first  int // how many tokens come before the block

	err   error
	errAt int
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c-'\t' <= '\r'-'\t') }

// tokenAt returns the token that starts at an offset.
func (b *block) tokenAt(at int) []byte {
	const ones = 0x0101010101010101
	text, end := b.text[at:], 0
	// Eight bytes at a time, up to the first that is a space or below.
	for ; end+8 <= len(text); end += 8 {
		word := binary.LittleEndian.Uint64(text[end:])
		if found := (word - (' '+1)*ones) &^ word & (0x80 * ones); found != 0 {
			end += bits.TrailingZeros64(found) / 8
			break
		}
	}
	for end < len(text) && !isSpace(text[end]) {
		end++
	}
	return text[:end]
}

// tokens yields each token with its offset.
func (b *block) tokens() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for at := 0; at < len(b.text); at++ {
			token := b.tokenAt(at)
			if len(token) > 0 && !yield(at, token) {
				return
			}
			at += len(token)
		}
	}
}

// parse fills values or err. scratch has room for every token that a block can hold.
func (b *block) parse(scratch []int64) {
	if scratch, b.plain = appendPlain(scratch[:0], b.text); !b.plain {
		scratch = b.appendRanks(scratch)
	}
	b.values = slices.Clone(scratch)
}

func (b *block) appendRanks(ranks []int64) []int64 {
	var d decimal
	for at, token := range b.tokens() {
		if err := d.parse(token); err != nil {
			b.err, b.errAt = err, at
			break
		}
		ranks = append(ranks, d.rank())
	}
	return ranks
}

// appendPlain appends the tokens of text if each is an int64 spelled as strconv
// would print it, so that the spelling need not be kept.
func appendPlain(values []int64, text []byte) ([]int64, bool) {
	for i := 0; i < len(text); i++ {
		if isSpace(text[i]) {
			continue
		}
		// Signs are random, so they are handled without a branch.
		var minus uint64
		if text[i] == '-' {
			minus = 1
		}
		i += int(minus)
		start, magnitude := i, uint64(0)
		for ; i < len(text) && text[i]-'0' <= 9; i++ {
			magnitude = 10*magnitude + uint64(text[i]-'0')
		}
		digits := i - start
		if digits == 0 || digits > 19 || magnitude > math.MaxInt64+minus ||
			text[start] == '0' && digits+int(minus) > 1 || i < len(text) && !isSpace(text[i]) {
			return values[:0], false
		}
		values = append(values, int64(magnitude^-minus+minus))
	}
	return values, true
}
