package context

import (
	"slices"
	"sync/atomic"

	"github.com/gogears/gogears/internal/goroutine"
)

// insideGear reports whether the caller is one of g's workers, and so a body.
func (g *Graph) insideGear() bool {
	id := uintptr(goroutine.Current())
	for i := range g.enlisted {
		if g.enlisted[i].Load() == id {
			return true
		}
	}
	return false
}

// Enlist marks the calling goroutine as the one that runs r's bodies, until it
// calls Resign.
func (r *Runner) Enlist() { r.post().Store(uintptr(goroutine.Current())) }

// Resign undoes Enlist.
func (r *Runner) Resign() { r.post().Store(0) }

func (r *Runner) post() *atomic.Uintptr { return &r.graph.enlisted[slices.Index(r.graph.workers, r)] }
