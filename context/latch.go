package context

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A latch is a lock for sections that are short and never block. With hundreds
// of spawners a sync.Mutex parks them and then hands itself on in turn, which puts
// a goroutine's wake-up between any two holders.
type latch struct{ held atomic.Bool }

func (l *latch) TryLock() bool { return !l.held.Load() && l.held.CompareAndSwap(false, true) }

func (l *latch) Unlock() { l.held.Store(false) }

func (l *latch) Lock() {
	if !l.held.CompareAndSwap(false, true) {
		l.contend()
	}
}

func (l *latch) contend() {
	const patience, yields = 3 * time.Microsecond, 64
	for round := 0; ; round++ {
		// Reading the clock spaces the attempts out.
		for start := time.Now(); time.Since(start) < patience; {
			if l.TryLock() {
				return
			}
		}
		if round < yields {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond) // the holder has lost its core
		}
	}
}
