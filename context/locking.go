package context

import "sync/atomic"

// locking decides when an array's host memory is page-locked in place. That costs
// about as much as it saves in lockAfter transfers, so an array earns it by making
// so many. It is guarded by residence.mu.
type locking struct {
	moved  int // bytes; negative once it has been tried
	memory Memory
	host   []byte // what is locked
}

const (
	lockAfter = 4
	// Below leastLocked, staging takes no longer than the driver's calls.
	leastLocked = 128 << 10
)

// lockedBytes is what all runtimes have locked. The system cannot swap that out,
// so it is kept to a quarter of the machine's memory.
var lockedBytes atomic.Int64

// note is called before so many bytes of m move to or from p.
func (l *locking) note(m *Meta, p Place, moving int) {
	bytes := m.Bytes()
	switch {
	case l.moved < 0 || !m.array || bytes < leastLocked:
		return
	case l.moved < lockAfter*bytes:
		l.moved += moving
		return
	}
	l.moved = -1
	memory, host := m.scope.graph.memories[p], m.hostBytes(m.whole())
	if uint64(lockedBytes.Add(int64(bytes))) <= hostMemory()/4 && memory.Lock(host) {
		l.memory, l.host = memory, host
	} else {
		lockedBytes.Add(-int64(bytes))
	}
}

func (l *locking) end() {
	if l.host != nil {
		l.memory.Unlock(l.host)
		lockedBytes.Add(-int64(len(l.host)))
		l.host = nil
	}
}
