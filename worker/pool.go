package worker

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/monotonic"
)

// A Pool is a runtime's CPU workers. Work reaches a worker from four places:
// the successors of what it has just run, its own deque, the pool's inboxes and
// the Graph's intake, and the deques of the others.
//
// A worker is busy, searching or asleep. No wake-up is lost, because:
//
//   - whoever adds work then looks at searching, and wakes a sleeper if it is 0;
//   - the last searcher to give up looks at every source once more, after it has
//     left searching and joined the sleepers;
//   - the last searcher to find work wakes a sleeper if more is left.
//
// So while there is work and a sleeper, somebody is searching.
type Pool struct {
	graph   *context.Graph
	workers []*cpu
	inbox   inbox // from goroutines that are not CPU workers
	lobbies lobbies
	running sync.WaitGroup

	_ cacheLine
	// vigil is searching<<32 | sleeping, so that one load serves a spawner.
	vigil atomic.Int64
	_     cacheLine
	lease lease
	_     cacheLine

	mu       sync.Mutex
	sleepers []*cpu // the last to fall asleep has the warmest cache
	stopping atomic.Bool
}

const oneSearching = 1 << 32

// NewPool starts n workers for g.
func NewPool(g *context.Graph, n int) *Pool {
	p := &Pool{graph: g}
	for i := range n {
		p.workers = append(p.workers, &cpu{pool: p, number: i, runner: g.NewRunner(), wake: make(chan struct{}, 1)})
	}
	p.lobbies.init(n)
	p.sleepers = slices.Clone(p.workers)
	p.vigil.Store(int64(n))
	g.SetCPUs(p, n)
	return p
}

// Size is the number of workers.
func (p *Pool) Size() int { return len(p.workers) }

// Notify implements [context.CPUs].
func (p *Pool) Notify() {
	if v := p.vigil.Load(); v > 0 && v < oneSearching {
		p.rouse(1)
	}
}

// want sees to it that n workers are searching, if that many are free.
func (p *Pool) want(n int) {
	if v := p.vigil.Load(); int32(v) > 0 && int(v/oneSearching) < n {
		p.rouse(n)
	}
}

func (p *Pool) rouse(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.sleepers) > 0 && int(p.vigil.Load()/oneSearching) < n && !p.stopping.Load() {
		w := p.sleepers[len(p.sleepers)-1]
		p.sleepers = p.sleepers[:len(p.sleepers)-1]
		p.vigil.Add(oneSearching - 1)
		if w.started {
			w.wake <- struct{}{}
			continue
		}
		// A worker that is never needed costs no goroutine.
		w.started = true
		p.running.Add(1)
		go w.run(nil, true)
	}
}

// sleep is called by a searcher that gives up. It returns, with w searching
// again, when there may be work; or false if the pool is stopping.
func (p *Pool) sleep(w *cpu) bool {
	p.mu.Lock()
	if p.stopping.Load() {
		p.mu.Unlock()
		return false
	}
	p.sleepers = append(p.sleepers, w)
	last := p.vigil.Add(1-oneSearching) < oneSearching
	p.mu.Unlock()
	if last && p.hasWork() {
		p.Notify()
	}
	_, awake := <-w.wake
	return awake
}

func (p *Pool) hasWork() bool {
	return p.posted() || p.graph.Spawning() ||
		slices.ContainsFunc(p.workers, func(w *cpu) bool { return w.deque.filled() || w.runner.Serving().Queued() })
}

// Close ends the workers, once the Graph's root scope has been closed.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stopping.Store(true)
	for _, w := range p.sleepers {
		close(w.wake)
	}
	p.sleepers = nil
	p.mu.Unlock()
	p.running.Wait()
}

func now() time.Duration { return monotonic.Now() }
