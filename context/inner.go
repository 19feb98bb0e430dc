package context

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

// innerScopes are the open scopes directly inside one. A server opens and closes
// them on all cores at once, so they are kept in several lists.
type innerScopes struct {
	lists atomic.Pointer[[8]scopeList] // made for the first
}

type scopeList struct {
	mu     sync.Mutex
	scopes []*Scope
	_      [32]byte
}

// listing is a scope's place among its parent's inner scopes.
type listing struct {
	list *scopeList
	at   int // guarded by the list's mu
}

// add reports whether the parent is still open. If so its Close will find s.
func (in *innerScopes) add(s *Scope) bool {
	if in.lists.Load() == nil {
		in.lists.CompareAndSwap(nil, new([8]scopeList))
	}
	lists := in.lists.Load()
	l := &lists[rand.IntN(len(lists))]
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.parent.closed.Load() {
		return false
	}
	s.listing = listing{l, len(l.scopes)}
	l.scopes = append(l.scopes, s)
	return true
}

func (p *listing) remove() {
	l := p.list
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.scopes) - 1
	moved := l.scopes[last]
	l.scopes[p.at], moved.listing.at = moved, p.at
	l.scopes[last], l.scopes = nil, l.scopes[:last]
}

func (in *innerScopes) list() (scopes []*Scope) {
	if lists := in.lists.Load(); lists != nil {
		for i := range lists {
			l := &lists[i]
			l.mu.Lock()
			scopes = append(scopes, l.scopes...)
			l.mu.Unlock()
		}
	}
	return scopes
}
