package cudaworker

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// loop is the one thread that launches a device's kernels. It never waits for
// the GPU: it launches what is ready, looks which launches have finished, and
// ends their gears. While it sleeps, a goroutine that waits may stand in.
type loop struct {
	*device
	_          cacheLine
	unfinished atomic.Int64 // submitted and not ended
	_          cacheLine
	wake       chan struct{}
	crowded    bool // too few cores to poll without yielding
	stopping   atomic.Bool
	stopped    chan struct{}
	untrimmed  atomic.Bool // memory has been freed since the pool was trimmed

	inboxMu sync.Mutex
	inbox   []job
	mail    atomic.Bool // the inbox is not empty

	_ cacheLine
	// helm guards the rest. The thread holds it except while it sleeps.
	helm      sync.Mutex
	assisted  bool // a waiter has it
	runner    *context.Runner
	taken     []job // the other half of the inbox's double buffer
	ready     queue
	preparing preparing
	room      room
	eviction  eviction
	cleaning  cleaning
	functions functions
	layouts   layouts
	flights   flights
	streams   [context.Streams]stream
	launcher  launcher
	streamer  streamer
	graphs    graphs
	stopwatch stopwatch
	replay    replayProgress

	linger       time.Duration
	gathering    *stream // where the last gear was gathered
	planner      planner
	compositions compositions
}

const (
	// batch is how many launches are made between two looks at the streams.
	batch = 64
	// Polling is how a finished kernel is seen within a microsecond or two. Once
	// nothing has happened for so long, a timer's delay no longer matters.
	pollBusy = 20 * time.Millisecond
	pollIdle = time.Millisecond
	doze     = 500 * time.Microsecond
	// trimAfter is how long an idle device keeps its pooled memory.
	trimAfter = 2 * time.Second
)

func (l *loop) init(d *device, settings cuda.Settings) {
	l.device, l.wake, l.stopped = d, make(chan struct{}, 1), make(chan struct{})
	l.linger = cmp.Or(settings.Linger, linger)
	l.compositions.init(settings)
	l.eviction.init()
	l.stopwatch.on = d.graph.Timed()
	l.crowded = runtime.GOMAXPROCS(0) <= 2
	for i := range l.streams {
		s := &l.streams[i]
		s.number, s.convoy.launches, s.convoy.gears = i, new([longConvoy]cuda.Launch), new([longConvoy][]*context.Context)
	}
}

func (l *loop) start(r *context.Runner) {
	l.runner, r.Device = r, l.device
	r.Own = func(c *context.Context) {
		c.Expect()
		l.unfinished.Add(1)
		l.ready.push(job{gear: c, rank: c.Rank()})
	}
	go l.run()
}

func (l *loop) stop() {
	l.stopping.Store(true)
	l.signal()
	<-l.stopped
}

func (l *loop) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *loop) freed() {
	if !l.untrimmed.Swap(true) {
		l.signal()
	}
}

// Submit implements [context.Device].
func (d *device) Submit(c *context.Context) {
	d.loop.unfinished.Add(1)
	d.loop.post(job{gear: c, rank: c.Rank()})
}

// Busy implements [context.Device].
func (d *device) Busy() bool { return d.loop.unfinished.Load() > 0 }

func (l *loop) post(j job) {
	l.inboxMu.Lock()
	l.inbox = append(l.inbox, j)
	first := !l.mail.Swap(true)
	l.inboxMu.Unlock()
	if first {
		l.signal()
	}
}

func (l *loop) readMail() {
	if !l.mail.Load() {
		return
	}
	l.inboxMu.Lock()
	l.inbox, l.taken = l.taken[:0], l.inbox
	l.mail.Store(false)
	l.inboxMu.Unlock()
	for _, j := range l.taken {
		if j.prepared {
			l.preparing.running--
		} else if j.streamed {
			l.streamed()
		}
		l.ready.push(j)
	}
	clear(l.taken)
}

func (l *loop) run() {
	l.runner.Enlist()
	returned := false
	defer func() {
		if l.runner.Resign(); returned {
			close(l.stopped)
		} else {
			go l.run() // a library function has ended this goroutine
		}
	}()
	if err := l.bound(l.serve); err != nil {
		// With no context nothing can be launched, but gears still need an answer.
		_ = l.lose(err)
		_ = l.serve()
	}
	returned = true
}

func (l *loop) serve() error {
	timer := time.NewTimer(trimAfter)
	defer timer.Stop()
	l.helm.Lock()
	defer l.helm.Unlock()
	for active := time.Now(); !l.stopping.Load() || l.Busy(); {
		if l.turn() {
			active = time.Now()
			continue
		}
		switch quiet := time.Since(active); {
		case l.flights.airborne > 0 && quiet > pollBusy:
			l.sleep(timer, doze)
		case l.flights.airborne > 0 || quiet < pollIdle || l.Busy() && quiet < pollBusy:
			if l.crowded {
				runtime.Gosched()
			}
		case !l.untrimmed.Load():
			l.helm.Unlock()
			<-l.wake
			l.helm.Lock()
			active = time.Now()
		case l.sleep(timer, trimAfter):
			active = time.Now()
		default:
			l.untrimmed.Store(false)
			l.trim()
		}
	}
	return nil
}

// sleep reports whether a signal came within d.
func (l *loop) sleep(timer *time.Timer, d time.Duration) bool {
	l.helm.Unlock()
	defer l.helm.Lock()
	timer.Reset(d)
	select {
	case <-l.wake:
		return true
	case <-timer.C:
		return false
	}
}

// Assist implements [context.Device].
func (d *device) Assist(goOn func() bool) {
	l := &d.loop
	if !l.helm.TryLock() {
		return
	}
	defer l.signal()
	defer l.helm.Unlock()
	if l.stopping.Load() {
		return // the context may be gone
	}
	l.assisted = true
	defer func() { l.assisted = false }()
	_ = l.bound(func() error { // if that fails, the thread does the work
		for l.Busy() && goOn() && l.preparing.running == 0 && !l.needsThread() {
			l.turn()
		}
		return nil
	})
}

// turn does a round of whatever can be done, and reports whether anything was.
func (l *loop) turn() (progress bool) {
	// A replay sends nothing between two convoys, so one look for each is enough.
	for n := 0; (n < batch || n < longConvoy && l.replay.unfinished) && l.flights.room(); n++ {
		if l.readMail(); len(l.ready) == 0 || l.needsThread() {
			break
		}
		l.consider(l.ready.pop())
		progress = true
	}
	l.readMail()
	l.markStreams(len(l.ready) == 0 && l.flights.room())
	progress = l.land() || progress
	progress = l.readDepartures() || progress
	l.readMail()
	l.startPreparing(progress)
	l.clean()
	l.runner.Flush()
	return progress
}

// consider launches a job, or finds it a place to wait.
func (l *loop) consider(j job) {
	c := j.gear
	c.ExpectSuccessor()
	if j.claim != nil {
		// Nothing is evicted before the end of the turn, when a flight has taken over.
		l.release(&j)
	}
	if l.Err() != nil {
		l.land() // what was in flight fails first
		if l.runner.Divert(c) {
			l.unfinished.Add(-1)
			return
		}
		if c.CanRunOnCPU() {
			l.toCPU(c)
			return
		}
	}
	if j.function != nil {
		l.functions.add(j.key, j.function)
	}
	failure, own := l.runner.Examine(c)
	if failure == nil {
		err := l.attempt(j)
		if err == nil {
			return
		}
		failure, own = c.Failure(l.classify(err)), true
	}
	// In spawn order, a gear whose producer fails is skipped before it can be at fault.
	if !own || !l.holdBack(j, context.In, 0) {
		c.Fail(failure, own, nil)
		l.skip(c)
	}
}

// toCPU gives up a gear that follows no flight.
func (l *loop) toCPU(c *context.Context) {
	l.runner.Ready = append(l.runner.Ready, c)
	l.unfinished.Add(-1)
}

func (l *loop) end(c *context.Context) {
	l.runner.End(c)
	l.unfinished.Add(-1)
}
