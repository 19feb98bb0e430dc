package stress

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

const crowdSize = 64

// atOnce starts a crowd of goroutines together.
func atOnce(member func(i int) error) error {
	var all sync.WaitGroup
	start, errs := make(chan struct{}), make([]error, crowdSize)
	for i := range errs {
		all.Go(func() {
			<-start
			errs[i] = member(i)
		})
	}
	close(start)
	all.Wait()
	return errors.Join(errs...)
}

// inOneScope has a crowd spawn gears of every kind on data of its own and on data that all share.
func inOneScope(r *rig, gearsEach int) error {
	ctx := context.Background()
	count, commuted, tiles := gears.NewValue(r, 0), gears.NewValue(r, 0), gears.NewArray[uint32](r, crowdSize)
	want := make([]uint32, crowdSize)
	err := atOnce(func(i int) error {
		j := &job{Scope: r.Scope, ctx: ctx, point: func(place) {}}
		own, sum, tile := gears.NewValue(j, 0), 0, twin{tiles.Range(i, i+1), want[i : i+1]}
		for n := range gearsEach {
			j.Go(j.add(count, 1))
			j.Go(j.body("fold", func(c *gears.Context) { *own.Write(c) = 3*own.Read(c) + n }, own.InOut()))
			switch sum = 3*sum + n; (n + i) % 64 {
			case 0:
				j.step(uint32(n), tile, 1)
			case 20:
				j.Go(j.add(commuted, 0).Commute(commuted))
			case 40:
				checkValue(j, own, sum)
			}
		}
		j.Go(j.add(commuted, 1).Commute(commuted))
		checkValue(j, own, sum)
		return j.verdict()
	})
	j := &job{Scope: r.Scope, ctx: ctx, point: func(place) {}}
	checkValue(j, count, crowdSize*gearsEach)
	checkValue(j, commuted, crowdSize)
	j.check(twin{tiles, want})
	tiles.Release()
	return errors.Join(err, j.verdict(), r.Wait(ctx))
}

// inScopesOfTheirOwn has a crowd run all the workloads at once.
func inScopesOfTheirOwn(r *rig, trial int) error {
	return atOnce(func(i int) error {
		w := workloads[(i+trial)%len(workloads)]
		if w.whole || !*every && i >= len(workloads) || testing.Short() && w.tight {
			w = workload{name: "request", run: request}
		}
		if err := r.runWell(w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		return nil
	})
}

func crowds(t *testing.T) {
	trials, gearsEach := 2, 256
	if *every {
		trials = 70
	} else if testing.Short() {
		trials, gearsEach = 1, 8
	}
	for trial := 1; trial <= trials; trial++ {
		tight := (trial+trial/2)%2 == 1
		r, err := workload{tight: tight}.start(simcuda.New(simcuda.Config{Seed: uint64(trial)}), trial)
		must(t, err)
		must(t, promptly(func() error {
			if trial%3 == 1 {
				defer pry(r)()
			}
			return errors.Join(inOneScope(r, gearsEach), inScopesOfTheirOwn(r, trial), r.close())
		}))
	}
}

// pry takes snapshots until it is stopped, which must disturb nothing.
func pry(r *rig) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(time.Millisecond):
				r.Snapshot()
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func TestACrowdSpawnsAtOnce(t *testing.T) { crowds(t) }

// Whatever spins or polls has to let the others run.
func TestOneThreadRunsEverything(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	crowds(t)
}
