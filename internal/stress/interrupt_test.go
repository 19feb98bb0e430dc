package stress

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

// An interruption is a way to end a job early.
type interruption string

const (
	abandonWaits  interruption = "abandon the waits"
	cancelScope   interruption = "cancel the scope"
	closeScope    interruption = "close the scope"
	cancelRuntime interruption = "cancel the runtime"
	closeRuntime  interruption = "close the runtime"
)

var interruptions = []interruption{abandonWaits, cancelScope, closeScope, cancelRuntime, closeRuntime}

// A saboteur interrupts a job at one of its points: before a call of the API, in a body, or
// before a driver call.
type saboteur struct {
	how     interruption
	left    atomic.Int64 // points to go; not counted down while it is 0
	cancels map[interruption]context.CancelFunc
	rig     *rig
	job     *job
	done    chan struct{} // closed when it has struck, and any Close has returned
	errs    [2]error      // of a Close inside a gear, and of the real one
}

func (s *saboteur) context(how interruption) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	s.cancels[how] = cancel
	return ctx
}

func (s *saboteur) point(where place) {
	if s.left.Load() <= 0 || s.left.Add(-1) != 0 {
		return
	}
	shut := map[interruption]func() error{closeScope: s.job.Close, closeRuntime: s.rig.Close}[s.how]
	if shut == nil {
		s.cancels[s.how]()
		close(s.done)
		return
	}
	if where == inGear {
		if err := shut(); !errors.Is(err, gears.ErrWaitInGear) {
			s.errs[0] = fmt.Errorf("inside a gear, Close returned %w", err)
		}
	}
	go func() {
		s.errs[1] = shut()
		close(s.done)
	}()
	if where == outside { // anywhere else, Close may be waiting for the caller
		<-s.done
	}
	for !(*meta.Scope)(s.job.Scope).Closed() {
		runtime.Gosched()
	}
}

func (w workload) interruptAt(point int, how interruption, trial int) (struck bool, err error) {
	s := &saboteur{how: how, done: make(chan struct{}), cancels: map[interruption]context.CancelFunc{}}
	sim := simcuda.New(simcuda.Config{Seed: uint64(trial), OnCall: func(method string) {
		if polling[method] == 0 && method != "PushContext" && method != "PopContext" {
			s.point(inDriver)
		}
	}})
	if s.rig, err = w.start(sim, trial, gears.WithContext(s.context(cancelRuntime))); err != nil {
		return false, err
	}
	s.job = newJob(s.context(cancelScope), s.rig.Runtime, sim)
	s.job.ctx, s.job.point = s.context(abandonWaits), s.point
	s.left.Store(int64(point))

	excused := []error{context.Canceled, gears.ErrClosed}
	if how == abandonWaits || how == cancelScope || how == cancelRuntime {
		excused = excused[:1]
	}
	w.run(s.job)
	closed := s.job.Close()
	if struck = s.left.Swap(0) <= 0; struck {
		<-s.done
	}
	if w.name == "faults" { // its wait may have left the planted failure to Close
		closed, s.errs[1] = nil, nil
	}
	s.job.errs = append(s.job.errs, closed, s.errs[1])
	err = errors.Join(s.errs[0], s.job.verdict(excused...))
	if how == closeRuntime {
		err = errors.Join(err, s.job.checkInputs(gears.ErrClosed))
	} else if err = errors.Join(err, s.job.checkInputs()); how != cancelRuntime && trial%4 < 2 {
		err = errors.Join(err, s.rig.runWell(w))
	}
	for _, cancel := range s.cancels {
		defer cancel()
	}
	return struck, errors.Join(err, s.rig.close())
}

func TestAnInterruptionAtEachPoint(t *testing.T) {
	trial, strikes := 0, 0
	try := func(t *testing.T, w workload, how interruption, point int) (struck bool) {
		trial++
		if err := promptly(func() (err error) { struck, err = w.interruptAt(point, how, trial); return err }); err != nil {
			t.Fatalf("%s at point %d, in trial %d: %v", how, point, trial, err)
		} else if struck {
			strikes++
		}
		return struck
	}
	random := rand.New(rand.NewPCG(1, 2))
	eachWorkload(t, func(t *testing.T, w workload) {
		if !*every {
			for range 12 / stride(1) {
				try(t, w, interruptions[trial%len(interruptions)], 1+random.IntN(8<<random.IntN(5)))
			}
			return
		}
		for _, how := range interruptions {
			// Timing and the rig change the points, so one miss is not the end.
			for point, misses := 1, 0; misses < 7; point++ {
				if misses++; try(t, w, how, point) {
					misses = 0
				}
			}
		}
	})
	t.Logf("%d interruptions struck", strikes)
}
