package cudaworker_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/gogears/gogears/cudaworker"
	kernels "github.com/gogears/gogears/cudaworker/internal/testkernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// paced is a driver whose copies and kernels do nothing, but take as long as on an H100.
// It shows how well transfers of page-locked memory overlap, on any machine.
type paced struct {
	cuda.Driver
	mu      sync.Mutex
	now     time.Time
	streams map[cuda.Stream]*pacedStream
	events  map[cuda.Event]*pacedWork
	address cuda.Pointer
}

type pacedStream struct{ queue []*pacedWork }

type pacedWork struct {
	engine int
	left   float64 // bytes
	after  *pacedWork
	done   bool
}

// The engines, and their bytes a nanosecond.
const (
	noEngine = iota
	upEngine
	downEngine
	kernelEngine

	oneWayRate, bothWaysRate, kernelRate = 55, 45, 1400
	pacedCall                            = 2 * time.Microsecond
)

func newPaced() *paced {
	return &paced{
		Driver: simcuda.New(simcuda.Config{Memory: 80 << 30}), now: time.Now(),
		streams: map[cuda.Stream]*pacedStream{}, events: map[cuda.Event]*pacedWork{},
	}
}

// running ends the work that takes no time, and returns what is under way.
func (p *paced) running() (work []*pacedWork) {
	for again := true; again; {
		again, work = false, work[:0]
		for _, s := range p.streams {
			for len(s.queue) > 0 && (s.queue[0].after == nil || s.queue[0].after.done) {
				if w := s.queue[0]; w.left >= 1 {
					work = append(work, w)
					break
				}
				s.queue[0].done, s.queue, again = true, s.queue[1:], true
			}
		}
	}
	return work
}

// catchUp does the work up to the present.
func (p *paced) catchUp() {
	now := time.Now()
	defer func() { p.now = now }()
	for left := float64(now.Sub(p.now)); ; {
		work := p.running()
		if len(work) == 0 || left <= 0 {
			return
		}
		var users [kernelEngine + 1]float64
		for _, w := range work {
			users[w.engine]++
		}
		rates := [...]float64{upEngine: oneWayRate, downEngine: oneWayRate, kernelEngine: kernelRate}
		if users[upEngine] > 0 && users[downEngine] > 0 {
			rates[upEngine], rates[downEngine] = bothWaysRate, bothWaysRate
		}
		step := left
		for _, w := range work {
			step = min(step, w.left*users[w.engine]/rates[w.engine])
		}
		for _, w := range work {
			w.left -= step * rates[w.engine] / users[w.engine]
		}
		left -= step
	}
}

func (p *paced) call(f func()) error {
	for began := time.Now(); time.Since(began) < pacedCall; {
		continue
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catchUp()
	f()
	return nil
}

func (p *paced) add(handle cuda.Stream, w *pacedWork) *pacedWork {
	if p.streams[handle] == nil {
		p.streams[handle] = new(pacedStream)
	}
	p.streams[handle].queue = append(p.streams[handle].queue, w)
	return w
}

func (p *paced) queue(s cuda.Stream, engine int, bytes uint64) error {
	return p.call(func() { p.add(s, &pacedWork{engine: engine, left: float64(bytes)}) })
}

func (p *paced) ended(w *pacedWork) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catchUp()
	return w == nil || w.done
}

// await gives its core away, as a machine with a GPU has more of them.
func (p *paced) await(find func() *pacedWork) error {
	var w *pacedWork
	_ = p.call(func() { w = find() })
	for !p.ended(w) {
		runtime.Gosched()
	}
	return nil
}

func (p *paced) Upload(_ cuda.Pointer, _ unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	return p.queue(s, upEngine, bytes)
}

func (p *paced) Download(_ unsafe.Pointer, _ cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return p.queue(s, downEngine, bytes)
}

// Launch takes a thread to cover 16 bytes.
func (p *paced) Launch(l *cuda.Launch) error {
	return p.queue(l.Stream, kernelEngine, 16*uint64(l.Grid[0])*uint64(l.Block[0]))
}

func (p *paced) CreateChain([]cuda.Launch) (*cuda.Chain, error) { return nil, cuda.Unknown }
func (p *paced) Zero(cuda.Pointer, uint64, cuda.Stream) error   { return nil }
func (p *paced) Free(cuda.Pointer, cuda.Stream) error           { return p.call(func() {}) }
func (p *paced) LockHost(unsafe.Pointer, uint64) error          { return nil }
func (p *paced) UnlockHost(unsafe.Pointer) error                { return nil }

func (p *paced) Alloc(_ cuda.Pool, bytes uint64, _ cuda.Stream) (at cuda.Pointer, _ error) {
	err := p.call(func() { at, p.address = 1<<50+p.address, p.address+cuda.Pointer(bytes) })
	return at, err
}

func (p *paced) RecordEvent(e cuda.Event, s cuda.Stream) error {
	return p.call(func() { p.events[e] = p.add(s, new(pacedWork)) })
}

func (p *paced) WaitEvent(s cuda.Stream, e cuda.Event) error {
	return p.call(func() { p.add(s, &pacedWork{after: p.events[e]}) })
}

func (p *paced) QueryEvent(e cuda.Event) (done bool, _ error) {
	err := p.call(func() { done = p.events[e] == nil || p.events[e].done })
	return done, err
}

func (p *paced) SyncEvent(e cuda.Event) error {
	return p.await(func() *pacedWork { return p.events[e] })
}

func (p *paced) SyncStream(s cuda.Stream) error {
	return p.await(func() *pacedWork { return p.add(s, new(pacedWork)) })
}

// BenchmarkPaced takes 512 MiB through a quarter of that and back to the host. It
// reports the share of the bus's limit.
func BenchmarkPaced(b *testing.B) {
	const bytes = 512 << 20
	for _, count := range []int{1, 8, 16, 32, 128, 512} {
		b.Run(fmt.Sprint("arrays=", count), func(b *testing.B) {
			r := newRig(b, cudaworker.MemoryLimit(bytes/4), func(s *cuda.Settings) {
				s.Load = func() (cuda.Driver, error) { return newPaced(), nil }
			})
			var tiles []array
			var reads, writes []gears.Arg
			for range count {
				a := gears.NewArray[int32](r, bytes/4/count)
				tiles, reads, writes = append(tiles, a), append(reads, a.In()), append(writes, a.Out())
			}
			each := func(use func(array, *gears.Context) []int32, args []gears.Arg) {
				r.Go(gears.Func("host", func(c *gears.Context) error {
					for _, a := range tiles {
						use(a, c)
					}
					return nil
				}, args...))
				r.must(r.Wait(r.ctx))
			}
			pass := func() time.Duration {
				each(array.Write, writes)
				began := time.Now()
				for _, a := range tiles {
					r.Go(kernels.StepGear(1, a).Iterate(a.Len()))
				}
				each(array.Read, reads)
				return time.Since(began)
			}
			for range 3 {
				pass() // until the arrays are page-locked
			}
			var times []time.Duration
			for b.Loop() {
				times = append(times, pass())
			}
			slices.Sort(times)
			b.ReportMetric(bytes/bothWaysRate/float64(times[len(times)/2]), "of-the-bus")
		})
	}
}
