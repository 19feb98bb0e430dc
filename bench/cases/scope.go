package cases

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

// A process keeps its runtime from trial to trial, as a program would.
var (
	cpuRuntime = sync.OnceValues(func() (*gears.Runtime, error) {
		return gears.New(gears.WithCPUs(runtime.GOMAXPROCS(0)))
	})
	gpuRuntime = sync.OnceValues(func() (*gears.Runtime, error) {
		return gears.New(gears.WithCPUs(runtime.GOMAXPROCS(0)), gears.WithPreferred(gears.GPU), cudaworker.Required())
	})
)

var needsGPU = sync.OnceValue(func() error {
	rt, err := gears.New(cudaworker.Required())
	if err != nil {
		return err
	}
	return rt.Close()
})

// A trialScope owns the gears of one trial of our side.
type trialScope struct {
	*gears.Scope
	// roundTrip is the bytes that a run moves each way.
	roundTrip int64
	// verdicts is the bytes of status that it may download besides.
	verdicts int64
}

// A setup is a [harness.Opener] whose Reset and Start need only spawn: the scope is waited for
// after each, and is closed at the end.
type setup func(s *trialScope, size int, input []byte) (harness.Trial, error)

func onCPU(open setup) harness.Opener { return open.on(cpuRuntime) }

func onGPU(open setup) harness.Opener { return open.on(gpuRuntime) }

func (open setup) on(shared func() (*gears.Runtime, error)) harness.Opener {
	return func(size int, input []byte) (harness.Trial, error) {
		rt, err := shared()
		if err != nil {
			return harness.Trial{}, err
		}
		s := &trialScope{Scope: rt.NewScope(context.Background())}
		trial, err := open(s, size, input)
		var before gears.Stats
		reset, result := trial.Reset, trial.Result
		trial.Reset = func() (err error) {
			if reset != nil {
				err = reset()
			}
			err = errors.Join(err, s.wait())
			before = rt.Stats()
			return err
		}
		trial.Result = func() ([]byte, error) {
			if err := s.checkTransfers(before, rt.Stats()); err != nil {
				return nil, err
			}
			return result()
		}
		trial.Launches = func() int64 { return rt.Stats().Launches - before.Launches }
		trial.Wait, trial.Close = s.wait, s.Close
		return trial, err
	}
}

func (s *trialScope) wait() error { return s.Wait(context.Background()) }

func (s *trialScope) checkTransfers(before, after gears.Stats) error {
	up, down := after.UploadBytes-before.UploadBytes, after.DownloadBytes-before.DownloadBytes
	if up != s.roundTrip || down != s.roundTrip+s.verdicts {
		return fmt.Errorf("a run moved %d bytes up and %d down, want %d each way", up, down, s.roundTrip)
	}
	return nil
}

// resultOf reads arrays of one length, end to end, once the clock has stopped.
func resultOf[T any](arrays ...*gears.Array[T]) func() ([]byte, error) {
	return func() ([]byte, error) {
		n := arrays[0].Len()
		values := make([]T, n*len(arrays))
		for i, a := range arrays {
			if err := a.CopyTo(context.Background(), values[i*n:][:n], 0); err != nil {
				return nil, err
			}
		}
		return harness.Bytes(values), nil
	}
}

// keyWork spawns work that changes keys in place.
type keyWork func(o gears.Owner, keys *gears.Array[int32])

// resident times the work on keys that are on the GPU, and stay there.
func (work keyWork) resident(s *trialScope, size int, input []byte) (harness.Trial, error) {
	original := gears.FromSlice(s, harness.Values[int32](input))
	keys := gears.NewArray[int32](s, size)
	return harness.Trial{
		Reset:  func() error { s.Go(restoreGear(keys, original).Iterate(size)); return nil },
		Start:  func() error { work(s, keys); return nil },
		Result: resultOf(keys),
	}, nil
}

// inSlice times the work from an ordinary Go slice back to that slice.
func (work keyWork) inSlice(s *trialScope, size int, input []byte) (harness.Trial, error) {
	values := make([]int32, size)
	return harness.Trial{
		Reset: func() error { copy(values, harness.Values[int32](input)); return nil },
		Start: func() (err error) {
			keys := gears.FromSlice(s, values)
			work(s, keys)
			values, err = keys.Take(context.Background())
			return err
		},
		Result: func() ([]byte, error) { return harness.Bytes(values), nil },
	}, nil
}

// host is inSlice by way of the GPU.
func (work keyWork) host(s *trialScope, size int, input []byte) (harness.Trial, error) {
	s.roundTrip = int64(len(input))
	return work.inSlice(s, size, input)
}

// reused times the work on an array that lives on, from its host memory back to there,
// where a gear reads it.
func (work keyWork) reused(s *trialScope, size int, input []byte) (harness.Trial, error) {
	s.roundTrip = int64(len(input))
	keys := gears.NewArray[int32](s, size)
	return settledIn(s, 2, harness.Trial{
		Reset: func() error { return keys.CopyFrom(context.Background(), harness.Values[int32](input), 0) },
		Start: func() error {
			work(s, keys)
			s.Go(gears.Func("read", func(c *gears.Context) error { keys.Read(c); return nil }, keys.In()))
			return nil
		},
		Result: resultOf(keys),
	})
}

// copied is reused from and to an ordinary slice, which costs a copy each way.
func (work keyWork) copied(s *trialScope, size int, input []byte) (harness.Trial, error) {
	s.roundTrip = int64(len(input))
	keys, result := gears.NewArray[int32](s, size), make([]int32, size)
	return settledIn(s, 2, harness.Trial{
		Start: func() error {
			err := keys.CopyFrom(context.Background(), harness.Values[int32](input), 0)
			work(s, keys)
			return errors.Join(err, keys.CopyTo(context.Background(), result, 0))
		},
		Result: func() ([]byte, error) { return harness.Bytes(result), nil },
	})
}

// settledIn runs a trial until the runtime has seen what repeats, as the peers page-lock
// their memory and build their graphs beforehand.
func settledIn(s *trialScope, runs int, trial harness.Trial) (_ harness.Trial, err error) {
	for range runs {
		if trial.Reset != nil {
			err = errors.Join(err, trial.Reset())
		}
		err = errors.Join(err, trial.Start(), s.wait())
	}
	return trial, err
}
