package context

import (
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A wait has to know whether its caller is a gear, though it is given nothing
// that says so. Go has no goroutine-local state, but the stack tells: a body is
// always called from one instruction in callBody. Only if that is there is the
// goroutine's id, which costs far more, fetched to see whose worker this is.

// bodyCallSite is the return address of that call.
var bodyCallSite = sync.OnceValue(func() uintptr {
	var site [1]uintptr
	var r Runner
	r.init(nil)
	r.callBody(&Context{body: func(*Call) error {
		runtime.Callers(2, site[:])
		return nil
	}})
	return site[0]
})

func (g *Graph) insideGear() bool {
	var frames [32]uintptr
	for skip, n := 3, len(frames); n == len(frames); skip += n {
		n = runtime.Callers(skip, frames[:])
		if slices.Contains(frames[:n], bodyCallSite()) {
			_, ours := g.runners.Load(goroutineID())
			return ours
		}
	}
	return false
}

// goroutineID is the number in the first line of a stack trace.
func goroutineID() string {
	var header [40]byte
	return strings.Fields(string(header[:runtime.Stack(header[:], false)]))[1]
}

// Enlist marks the calling goroutine as one that runs g's bodies, until it
// calls the result.
func (g *Graph) Enlist() (resign func()) {
	id := goroutineID()
	g.runners.Store(id, nil)
	return func() { g.runners.Delete(id) }
}
