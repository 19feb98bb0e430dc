package context

import (
	"runtime"
	"sync"
	"time"

	"github.com/gogears/gogears/internal/monotonic"
	"github.com/gogears/gogears/internal/release"
)

// A latch is a lock for sections that are short and never block. With hundreds
// of spawners a sync.Mutex parks them and then hands itself on in turn, which puts
// a goroutine's wake-up between any two holders.
//
// Only the first in the queue polls, so a crowd burns no more than one core, and
// a newcomer may pass it.
type latch struct {
	held  release.Bool
	queue sync.Mutex
}

func (l *latch) TryLock() bool { return !l.held.Load() && l.held.CompareAndSwap(false, true) }

func (l *latch) Unlock() { l.held.Publish(false) }

func (l *latch) Lock() {
	if !l.held.CompareAndSwap(false, true) {
		l.contend()
	}
}

func (l *latch) contend() {
	if l.poll() {
		return
	}
	l.queue.Lock()
	defer l.queue.Unlock()
	for round := 0; !l.poll(); round++ {
		if round < 64 {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond) // the holder has lost its core
		}
	}
}

// poll tries for a while. Reading the clock spaces the attempts out.
func (l *latch) poll() bool {
	for start := monotonic.Now(); monotonic.Now()-start < 3*time.Microsecond; {
		if l.TryLock() {
			return true
		}
	}
	return false
}
