package worker

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/context"
)

// An inbox is a deque that any goroutine may push to.
type inbox struct {
	posting sync.Mutex // makes one of them the owner
	deque
	_ cacheLine
}

func (in *inbox) post(ready []*context.Context) {
	in.posting.Lock()
	in.push(ready)
	in.posting.Unlock()
}

// lobbies are inboxes for the requests of a server, about one for each core. A worker
// prefers that of the core it is on. The goroutine that it wakes with the answer runs
// there too, so a request's memory stays in one cache, and cores share no lock.
type lobbies struct {
	all   []inbox
	local sync.Pool // which keeps one for each processor
	dealt atomic.Uint32
}

const maxLobbies = 32

func (l *lobbies) init(workers int) {
	l.all = make([]inbox, min(workers, maxLobbies))
	l.local.New = func() any { return &l.all[l.dealt.Add(1)%uint32(len(l.all))] }
}

// near is only a hint: the caller may be moved to another core at any time.
func (l *lobbies) near() *inbox {
	in, _ := l.local.Get().(*inbox)
	l.local.Put(in)
	return in
}

func (l *lobbies) used() bool { return l.dealt.Load() > 0 }

// filled returns one that is not empty, looking from the given one on; or nil.
func (l *lobbies) filled(from int) *inbox {
	for i := 0; i < len(l.all) && l.used(); i++ {
		if in := &l.all[(from+i)%len(l.all)]; in.filled() {
			return in
		}
	}
	return nil
}

// Submit implements [context.CPUs].
func (p *Pool) Submit(ready []*context.Context) {
	slices.Reverse(ready)
	p.inbox.post(ready)
	p.want(len(ready))
}

// SubmitOne implements [context.CPUs].
func (p *Pool) SubmitOne(c *context.Context) {
	p.lobbies.near().post([]*context.Context{c})
	p.Notify()
}

// posted reports whether goroutines that are not workers have handed over work.
func (p *Pool) posted() bool { return p.inbox.filled() || p.lobbies.filled(0) != nil }

// takeNear takes from the inbox, and from the lobby of the worker's core. That goes
// first: what the inbox has of the same scope was spawned later.
func (w *cpu) takeNear() bool {
	p, r := w.pool, w.runner
	if r.Ready = p.inbox.takeOldest(r.Ready, maxSteal); p.lobbies.used() {
		r.Ready = p.lobbies.near().takeOldest(r.Ready, 1)
	}
	return len(r.Ready) > 0
}

// takePosted takes from the inbox, and from any lobby.
func (w *cpu) takePosted() bool {
	p, r := w.pool, w.runner
	r.Ready = p.inbox.takeOldest(r.Ready, maxSteal)
	if in := p.lobbies.filled(rand.IntN(maxLobbies)); in != nil {
		r.Ready = in.takeOldest(r.Ready, maxSteal)
	}
	return len(r.Ready) > 0
}
