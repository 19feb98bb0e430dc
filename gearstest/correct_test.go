package gearstest_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
	"github.com/gogears/gogears/gearstest/internal/faulty"
)

func fibonacci(o gears.Owner, n int, out *gears.Value[int]) {
	gears.Go(o, do("fibonacci", func(c *gears.Context) {
		if n < 2 {
			*out.Write(c) = n
			return
		}
		a, b := gears.EmptyValue[int](c), gears.EmptyValue[int](c)
		fibonacci(c, n-1, a)
		fibonacci(c, n-2, b)
		c.Goto(do("add", func(c *gears.Context) { *out.Write(c) = a.Read(c) + b.Read(c) }, a.In(), b.In(), out.Out()))
	}, out.Out()))
}

func bump(v *gears.Value[int], by int) gears.Gear {
	return do("bump", func(c *gears.Context) { *v.Write(c) += by }, v.InOut())
}

// Each of these gives 8.
var correct = map[string]gearstest.Program[int]{
	"nesting": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		out := gears.NewValue(rt, -1)
		fibonacci(rt, 6, out)
		return out.Get(ctx)
	},
	"views": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		a, b := gears.FromSlice(rt, upTo(36), 6, 6), gears.NewArray[int32](rt, 6, 6)
		for _, at := range []int{0, 3} {
			rt.Go(faulty.DoubleGear(a.Tile(at, 0, at+3, 6), b.Tile(at, 0, at+3, 6)).Iterate(3, 6))
		}
		rt.Go(faulty.DoubleGear(b.Tile(1, 0, 5, 3), a.Tile(2, 1, 6, 4)).Iterate(4, 3))
		rt.Go(faulty.DoubleGear(a, b).Iterate(6, 6))
		got, err := b.Get(ctx)
		if err != nil {
			return 0, err
		}
		return int(got[8] + got[21] - 112), nil
	},
	"reductions": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		x, dot := gears.FromSlice(rt, []float32{1, 1, 0}), gears.NewValue[float32](rt, 1)
		rt.Go(kernels.DotGear(x, x, dot).Iterate(3))
		total, n := gears.NewValue(rt, -2000), gears.NewValue(rt, 2005)
		rt.Go(gears.Reduce("count", total, gears.Sum, func(c *gears.Context) (int, error) {
			lo, hi := c.Chunk()
			return hi.X - lo.X, nil
		}).IterateBy(n))
		a, err := dot.Get(ctx)
		b, err2 := total.Get(ctx)
		return int(a) + b, errors.Join(err, err2)
	},
	"commuting": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		v, other := gears.NewValue(rt, 0), gears.NewValue(rt, 0)
		rt.Go(bump(v, 1).Commute(v))
		for range 2 {
			rt.Go(do("in two steps", func(c *gears.Context) {
				was := v.Read(c)
				c.Go(do("store", func(c *gears.Context) { *v.Write(c) = was + 2 }, v.InOut()))
			}, v.InOut(), other.InOut()).Commute(v, other))
		}
		rt.Go(bump(v, 3).Commute(v))
		return v.Get(ctx)
	},
	"promises": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		total := gears.NewValue(rt, 0)
		for i := range 2 {
			v := gears.EmptyValue[int](rt)
			rt.Go(do("add", func(c *gears.Context) { *total.Write(c) += v.Read(c) }, v.In(), total.InOut()))
			p := v.Promise()
			go func() {
				time.Sleep(time.Duration(i) * 100 * time.Microsecond)
				_ = p.Set(4) // Get has the news
			}()
		}
		return total.Get(ctx)
	},
	"requests": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		table := gears.NewValue(rt, 4)
		var all sync.WaitGroup
		var answers [2]int
		var errs [2]error
		for i := range answers {
			all.Go(func() {
				s := rt.NewScope(ctx)
				defer s.Close()
				v := gears.EmptyValue[int](s)
				s.Go(do("look up", func(c *gears.Context) { *v.Write(c) = table.Read(c) }, table.In(), v.Out()))
				answers[i], errs[i] = v.Get(ctx)
			})
		}
		all.Wait()
		return answers[0] + answers[1], errors.Join(errs[:]...)
	},
	"spawning under a lock": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		var mu sync.Mutex
		n := 0
		mu.Lock()
		for range 2 {
			rt.Go(do("count", func(*gears.Context) {
				mu.Lock()
				defer mu.Unlock()
				n += 4
			}))
		}
		mu.Unlock()
		err := rt.Wait(ctx)
		return n, err
	},
	"replays": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		v := gears.NewValue(rt, 0)
		a, b := gears.NewArray[int32](rt, 1), gears.NewArray[int32](rt, 1)
		twice := gears.Record(func(o gears.Owner, v *gears.Value[int]) {
			gears.Go(o, bump(v, 1))
			gears.Go(o, add(b, a, 1, 1))
			gears.Go(o, add(a, b, 0, 0))
		})
		for range 4 {
			twice.Replay(rt, v)
		}
		n, err := v.Get(ctx)
		got, err2 := a.Take(ctx)
		if err = errors.Join(err, err2); err != nil {
			return 0, err
		}
		return n + int(got[0]), nil
	},
	"cancelling": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		ctx, cancel := context.WithCancel(ctx)
		s := rt.NewScope(ctx)
		defer s.Close()
		s.Go(do("early", func(*gears.Context) {}, gears.EmptyValue[int](s).In()))
		s.Go(do("until cancelled", func(c *gears.Context) { <-c.Context().Done() }))
		cancel()
		return 8, nil
	},
	"failures that are expected": func(ctx context.Context, rt *gears.Runtime) (int, error) {
		v := gears.EmptyValue[int](rt)
		rt.Go(do("exit", func(*gears.Context) { runtime.Goexit() }, v.Out()))
		rt.Go(bump(v, 1))
		if _, err := v.Get(ctx); !errors.Is(err, gears.ErrPanic) {
			return 0, errors.Join(err, errors.New("no panic"))
		}
		rt.Go(do("revive", func(c *gears.Context) { *v.Write(c) = 8 }, v.Out()))
		n, err := v.Take(ctx)
		return n, errors.Join(err, rt.Close())
	},
}

func TestCorrectProgramsPass(t *testing.T) {
	runs := 30
	if testing.Short() {
		runs = 3
	}
	for name, program := range correct {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := gearstest.Check(t, program, gearstest.Failures(), gearstest.Runs(runs)); got != 8 {
				t.Error(got)
			}
		})
	}
}

func TestAnEndlessLoopLetsTheProgramGoOn(t *testing.T) {
	gearstest.Check(t, func(_ context.Context, rt *gears.Runtime) (int, error) {
		var loop gears.Gear
		loop = do("loop", func(c *gears.Context) { c.Goto(loop) })
		rt.Go(loop)
		return 0, nil
	}, gearstest.Runs(1))
}
