package numbers

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
)

// Key is the type of a list's keys.
type Key interface{ int32 | int64 }

// Narrow reports whether the keys fit in an int32.
func (l *List) Narrow() bool {
	return l.plain && l.least >= math.MinInt32 && l.most <= math.MaxInt32
}

// Keys returns one key for each number. K is int64 unless the list is narrow.
// It can be called once, since it frees what Write does not need.
func Keys[K Key](l *List) []K {
	keys := make([]K, l.len)
	placeBits := l.placeBits()
	dropped := max(0, bits.Len64(uint64(l.most-l.least))-(63-placeBits))
	l.eachBlock(func(index int, b *block) {
		keys := keys[b.first:]
		if l.plain {
			for i, v := range b.values {
				keys[i] = K(v)
			}
			*b = block{}
			return
		}
		i := 0
		for at := range b.tokens() {
			leading := uint64(b.values[i]-l.least) >> dropped
			keys[i] = K(leading<<placeBits | uint64(index)<<blockBits | uint64(at))
			i++
		}
		b.values = nil
	})
	return keys
}

// placeBits is how many low bits of a key say where its token is.
func (l *List) placeBits() int { return blockBits + bits.Len(uint(len(l.blocks)-1)) }

// survey brings the blocks' values to one kind, counts them and finds their range.
func (l *List) survey() {
	l.plain, l.least, l.most = true, math.MaxInt64, math.MinInt64
	for _, b := range l.blocks {
		b.first = l.len
		l.len += len(b.values)
		l.plain = l.plain && b.plain
	}
	var mu sync.Mutex
	l.eachBlock(func(_ int, b *block) {
		if len(b.values) == 0 {
			return
		}
		if b.plain && !l.plain {
			b.values = b.appendRanks(b.values[:0])
		}
		least, most := slices.Min(b.values), slices.Max(b.values)
		mu.Lock()
		defer mu.Unlock()
		l.least, l.most = min(l.least, least), max(l.most, most)
	})
}

func (l *List) eachBlock(visit func(index int, b *block)) {
	var wg sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		wg.Go(func() {
			for i := w * len(l.blocks) / workers; i < (w+1)*len(l.blocks)/workers; i++ {
				visit(i, l.blocks[i])
			}
		})
	}
	wg.Wait()
}
