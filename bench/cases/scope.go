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
		return gears.New(gears.WithCPUs(runtime.GOMAXPROCS(0)), cudaworker.Required())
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
	// roundTrip is the size of the one upload and the one download that a run may make.
	// At zero it may move nothing.
	roundTrip int64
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
		trial.Wait, trial.Close = s.wait, s.Close
		return trial, err
	}
}

func (s *trialScope) wait() error { return s.Wait(context.Background()) }

func (s *trialScope) checkTransfers(before, after gears.Stats) error {
	type traffic struct{ Uploads, UploadBytes, Downloads, DownloadBytes int64 }
	got := traffic{
		after.Uploads - before.Uploads, after.UploadBytes - before.UploadBytes,
		after.Downloads - before.Downloads, after.DownloadBytes - before.DownloadBytes,
	}
	count := min(s.roundTrip, 1)
	if want := (traffic{count, s.roundTrip, count, s.roundTrip}); got != want {
		return fmt.Errorf("a run moved %+v, want %+v", got, want)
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
