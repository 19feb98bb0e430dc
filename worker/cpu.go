package worker

import "github.com/gogears/gogears/context"

// cpu is one worker of a Pool.
type cpu struct {
	pool    *Pool
	number  int
	runner  *context.Runner
	wake    chan struct{}
	started bool // guarded by Pool.mu
	pace    pace
	rates   rates
	deque   deque
	_       cacheLine
}

// run is the worker's goroutine. A body's panic or Goexit ends the goroutine,
// and a new one takes over, first going back to the loop that the body was in.
func (w *cpu) run(loop *context.Context, searching bool) {
	w.runner.Enlist()
	stopped := false
	defer func() {
		if w.runner.Resign(); stopped {
			w.pool.running.Done()
			return
		}
		go w.run(w.runner.Recover(recover()), false)
	}()
	if loop != nil {
		w.runner.Ready = append(w.runner.Ready, loop)
	}
	if !searching || w.search() {
		w.work()
	}
	stopped = true
}

func (w *cpu) work() {
	r := w.runner
	for {
		if w.pace.steps > w.pace.stride {
			w.keepPace()
		}
		c := w.next()
		if c == nil {
			if !w.refill() {
				return
			}
			continue
		}
		w.pace.steps++
		w.pace.nested = w.pace.nested || !c.Streamed()
		w.pace.endless = w.pace.endless || c.Endless()
		if c.Unplaced() && !r.Place(c) {
			continue
		}
		if c.Loop() == nil {
			r.Run(c)
		} else {
			w.iterate(c)
		}
	}
}

// next returns the most urgent of the Contexts that have just become ready,
// sharing the others, or else the newest in the deque.
func (w *cpu) next() *context.Context {
	r := w.runner
	last := len(r.Ready) - 1
	if last < 0 {
		return w.deque.popNewest()
	}
	c := r.Ready[last]
	if last > 0 {
		w.share(r.Ready[:last])
	}
	r.Ready = r.Ready[:0]
	return c
}

func (w *cpu) share(batch []*context.Context) {
	w.deque.push(batch)
	if w.pace.leased && w.pace.hoards {
		w.pool.Notify() // one searcher is enough to see the lease lapse
	} else {
		w.pool.want(len(batch))
	}
}
