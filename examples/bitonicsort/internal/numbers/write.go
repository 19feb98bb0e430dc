package numbers

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"slices"
	"strconv"
)

const (
	batchSize = 1 << 15 // keys that one goroutine formats at a time
	lookAhead = 128     // tokens fetched into the cache at a time
)

// WriteIntegers writes values, one a line.
func WriteIntegers[K Key](w io.Writer, values []K) error {
	return writeBatches(w, len(values), func(text []byte, from, to int) []byte {
		for _, v := range values[from:to] {
			text = append(strconv.AppendInt(text, int64(v), 10), '\n')
		}
		return text
	})
}

// Write writes the numbers of l in ascending order, one a line, given its keys
// in ascending order. Equal numbers keep the order of the text.
func Write[K Key](w io.Writer, l *List, keys []K) error {
	if l.plain {
		return WriteIntegers(w, keys)
	}
	placeBits := l.placeBits()
	// A batch takes whole runs of tied keys: those that start inside it.
	nextRun := func(i int) int {
		if i == 0 {
			return 0
		}
		last := keys[i-1] | (1<<placeBits - 1)
		skipped, found := slices.BinarySearch(keys[i:], last)
		if found {
			skipped++
		}
		return i + skipped
	}
	return writeBatches(w, len(keys), func(text []byte, from, to int) []byte {
		return appendTokens(text, l, keys[nextRun(from):nextRun(to)])
	})
}

func appendTokens[K Key](text []byte, l *List, keys []K) []byte {
	placeBits := l.placeBits()
	locate := func(key K) (*block, int) {
		place := key & (1<<placeBits - 1)
		return l.blocks[place>>blockBits], int(place & (blockSize - 1))
	}
	var run [][]byte
	for i, key := range keys {
		// Tokens lie all over the text. Touching many in a tight loop overlaps the cache misses.
		if i%lookAhead == 0 {
			var touched byte
			for _, ahead := range keys[i:min(len(keys), i+lookAhead)] {
				b, at := locate(ahead)
				touched += b.text[at] + b.text[min(at+15, len(b.text)-1)]
			}
			runtime.KeepAlive(touched)
		}
		b, at := locate(key)
		run = append(run, b.tokenAt(at))
		if i+1 < len(keys) && keys[i+1]>>placeBits == key>>placeBits {
			continue
		}
		sortExactly(run)
		for _, token := range run {
			text = append(append(text, token...), '\n')
		}
		run = run[:0]
	}
	return text
}

// sortExactly is a stable sort of good tokens by their exact values.
func sortExactly(tokens [][]byte) {
	if !slices.ContainsFunc(tokens[1:], func(t []byte) bool { return !bytes.Equal(t, tokens[0]) }) {
		return
	}
	type entry struct {
		rank  int64
		order int
		token []byte
	}
	var x, y decimal
	entries := slices.Grow(make([]entry, 0, 8), len(tokens))
	for i, token := range tokens {
		_ = x.parse(token)
		entries = append(entries, entry{x.rank(), i, token})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		_, _ = x.parse(a.token), y.parse(b.token)
		return cmp.Or(x.compare(&y), a.order-b.order)
	})
	for i, e := range entries {
		tokens[i] = e.token
	}
}

// writeBatches formats batches of n items in parallel and writes them in order.
// format appends the text of the items in [from, to).
func writeBatches(w io.Writer, n int, format func(text []byte, from, to int) []byte) (err error) {
	var pending []chan []byte
	for from := 0; len(pending) > 0 || from < n && err == nil; from += batchSize {
		var text []byte
		more := from < n && err == nil
		if !more || len(pending) == 2*runtime.GOMAXPROCS(0) {
			text, pending = <-pending[0], pending[1:]
			if err == nil {
				_, err = w.Write(text)
			}
		}
		if more {
			done := make(chan []byte, 1)
			pending = append(pending, done)
			go func(from int) { done <- format(text[:0], from, min(n, from+batchSize)) }(from)
		}
	}
	return err
}
