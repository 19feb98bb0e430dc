package cudaworker

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

// locked is the host memory of data gears that has been page-locked in place. The
// bus reads and writes it with no help from a core.
type locked struct {
	mu    sync.RWMutex
	spans []lockedSpan // by address
}

type lockedSpan struct {
	start, end uintptr
	pinner     *runtime.Pinner
}

// directChunk keeps the bus full, and still lets other transfers have their turn.
const directChunk = 4 << 20

// duplexChunk takes its place while memory is short. Transfers that took turns would
// all end late, and so would those in the other direction that wait for them.
const duplexChunk = 64 << 20

func spanOf(host []byte) lockedSpan {
	start := uintptr(unsafe.Pointer(&host[0]))
	return lockedSpan{start: start, end: start + uintptr(len(host))}
}

// search returns the first span that ends after s starts.
func (l *locked) search(s lockedSpan) int {
	at, _ := slices.BinarySearchFunc(l.spans, s.start+1, func(have lockedSpan, past uintptr) int { return cmp.Compare(have.end, past) })
	return at
}

func (l *locked) covers(host []byte) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	s := spanOf(host)
	at := l.search(s)
	return at < len(l.spans) && l.spans[at].start <= s.start && s.end <= l.spans[at].end
}

// Lock implements [context.Memory]. The driver may refuse, as it does a mapped
// file. That memory goes on being staged.
func (d *device) Lock(host []byte) bool {
	s := spanOf(host)
	s.pinner = new(runtime.Pinner)
	s.pinner.Pin(&host[0])
	err := d.use(func() error { return d.driver.LockHost(unsafe.Pointer(&host[0]), uint64(len(host))) })
	d.graph.Log().Debug().Int("bytes", len(host)).AnErr("error", err).Msg("host memory page-locked")
	if err != nil {
		s.pinner.Unpin()
		return false
	}
	l := &d.locked
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spans = slices.Insert(l.spans, l.search(s), s)
	return true
}

// Unlock implements [context.Memory].
func (d *device) Unlock(host []byte) {
	l := &d.locked
	l.mu.Lock()
	at := l.search(spanOf(host))
	defer l.spans[at].pinner.Unpin()
	l.spans = slices.Delete(l.spans, at, at+1)
	l.mu.Unlock()
	err := d.tidy(func() error {
		if d.Err() != nil {
			_ = d.quiesce() // on a dead context Unlock fails too
		}
		return d.driver.UnlockHost(unsafe.Pointer(&host[0]))
	})
	if d.Err() == nil && d.classify(err) != nil {
		d.graph.Log().Warn().Err(err).Int("bytes", len(host)).Msg("host memory stays page-locked")
	}
}
