package gearstest

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest/internal/census"
	"github.com/gogears/gogears/gearstest/internal/deep"
	"github.com/gogears/gogears/worker"
)

// A run is one call of the program, on a runtime of its own. Three kinds of goroutine take
// part: the test's, which drives; a worker, which runs one gear at a time; and the
// program's. The driver lets one of them go, and waits until all are still again.
type run struct {
	*search
	chooser chooser
	rt      *gears.Runtime
	graph   *meta.Graph
	device  *device
	cancel  context.CancelFunc
	census  *census.Census
	news    chan struct{} // tells the driver to look again
	jobs    chan *step
	linker  *meta.Runner // the driver's
	runner  *meta.Runner // the worker's

	mu sync.Mutex
	agenda
	cast
	asked    map[question]int
	choices  []choice
	steps    []*step
	scopes   []opening
	finding  *finding
	returned bool // the program has
	closing  bool // the runtime may be closed
	closed   bool

	// The driver's.
	restless    bool // something went on computing the last time that it waited
	hurried     bool // it has let two things go on at once, or overruled a choice
	longestLull time.Duration

	// The worker's.
	suspects []string             // what gears have done with rubbish
	injected string               // the failure, if one has been
	cutShort bool                 // a gear has been cancelled, or had not run when the program returned
	arrays   map[*meta.Meta]*gear // that gears have used, with the first to do so

	// The program's.
	result   reflect.Value
	snapshot deep.Snapshot
	err      error
	closeErr error
}

// cpus is what Runtime.CPUs says, on any machine.
const cpus = 4

func (s *search) run(choose chooser) *run {
	r := &run{
		search: s, chooser: choose, census: census.New(), news: make(chan struct{}, 1), jobs: make(chan *step, 1),
		asked: map[question]int{}, arrays: map[*meta.Meta]*gear{},
	}
	r.device = &device{run: r, blocks: map[uint64][]byte{}}
	var err error
	r.rt, err = gears.New(gears.WithCPUs(cpus), gears.WithDevice(worker.Opener{Open: func() (worker.Device, error) { return r.device, nil }}))
	if err != nil {
		r.find(failure, "the runtime does not start", err.Error())
		return r
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	defer close(r.jobs)
	r.cancel = cancel
	r.startOwn(r.work, &r.worker)
	r.startOwn(func() { r.play(ctx) }, &r.main.id)
	r.drive()
	return r
}

// attach is called while the runtime starts.
func (r *run) attach(g *meta.Graph) {
	r.graph, r.linker, r.runner = g, g.NewRunner(), g.NewRunner()
	g.Direct(r)
}

// startOwn starts a goroutine of the run's own.
func (r *run) startOwn(f func(), id *census.ID) {
	born, known := make(chan census.ID), make(chan struct{})
	go func() {
		born <- census.Self()
		<-known
		f()
	}()
	*id = <-born
	r.census.Found(*id)
	close(known)
}

// play is the program's first goroutine.
func (r *run) play(ctx context.Context) {
	r.takeMain()
	returned := false
	defer func() {
		if cause := recover(); cause != nil {
			r.find(failure, "the program panics", fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		} else if !returned {
			r.find(failure, "the program does not return", "It has called runtime.Goexit, as t.Fatal does. Return an error instead.")
		}
		r.update(func() { r.returned = true })
		r.Await(func() bool { return r.closing })
		r.closeErr = r.rt.Close()
		r.update(func() { r.closed, r.main.held = true, true })
	}()
	r.result, r.err = r.program(ctx, r.rt)
	r.snapshot, returned = deep.Of(r.result), true
}

// update changes what the driver waits for.
func (r *run) update(change func()) {
	r.mu.Lock()
	change()
	r.mu.Unlock()
	select {
	case r.news <- struct{}{}:
	default:
	}
}

func (r *run) is(flag *bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *flag
}

// drive takes the run from the call of the program to the end of its goroutines.
func (r *run) drive() {
	if !r.advance(func() bool { return r.is(&r.returned) }, forever) {
		r.findHang()
		r.cancel()
		if !r.advance(func() bool { return r.is(&r.returned) }, windingDown) {
			return // its goroutines stay blocked
		}
	}
	r.update(func() { r.cutShort = r.cutShort || len(r.ready)+len(r.arrived) > 0 })
	r.judge()
	r.findLeaks()
	r.update(func() { r.closing = true })
	if !r.advance(func() bool { return r.is(&r.closed) }, forever) {
		r.findHang()
		return
	}
	r.cancel()
	r.findRemains()
}
