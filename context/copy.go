package context

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// One core copies several times slower than memory, or a GPU's bus, can go. So a
// large copy is shared out in pieces.
const (
	copyPiece  = 1 << 20
	maxCopiers = 12
)

type copying struct {
	to, from []byte
	claimed  atomic.Int64
	helpers  sync.WaitGroup
	help     func() // made once, so that a copy allocates nothing
}

var copyings = sync.Pool{New: func() any {
	c := new(copying)
	c.help = func() {
		defer c.helpers.Done()
		c.work()
	}
	return c
}}

// Copy is the built-in copy, on several cores if that is faster.
func Copy[T any](to, from []T) int {
	n := min(len(to), len(from))
	bytes := n * int(unsafe.Sizeof(to[0]))
	if bytes < 4*copyPiece || holdsPointers(reflect.TypeFor[T]()) {
		return copy(to, from)
	}
	dst, src := unsafe.Pointer(&to[0]), unsafe.Pointer(&from[0])
	if max(uintptr(dst), uintptr(src))-min(uintptr(dst), uintptr(src)) < uintptr(bytes) {
		return copy(to, from) // they overlap
	}
	c, _ := copyings.Get().(*copying)
	c.to, c.from = unsafe.Slice((*byte)(dst), bytes), unsafe.Slice((*byte)(src), bytes)
	c.claimed.Store(0)
	for range min(runtime.GOMAXPROCS(0), maxCopiers, bytes/(2*copyPiece)) - 1 {
		c.helpers.Add(1)
		go c.help()
	}
	c.work()
	c.helpers.Wait()
	c.to, c.from = nil, nil
	copyings.Put(c)
	return n
}

func (c *copying) work() {
	for {
		at := int(c.claimed.Add(copyPiece)) - copyPiece
		if at >= len(c.to) {
			return
		}
		copy(c.to[at:], c.from[at:min(at+copyPiece, len(c.from))])
	}
}
