package cases

import (
	"context"
	"sync"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// fibCases compute a Fibonacci number with both halves spawned, and no cut-off.
func fibCases() []harness.Case {
	return []harness.Case{{
		Name: "cpu/tasks/fib", Work: "fib", Sizes: []int{30}, Sweep: []int{10, 21},
		Problem: func(n, _ int) harness.Problem {
			var want, next uint64 = 0, 1
			for range n {
				want, next = next, want+next
			}
			return harness.Problem{Check: exactly(1, func(int) uint64 { return want })}
		},
		Ours: onCPU(fibTrial),
		Peers: []harness.Peer{
			{Name: "goroutines", Target: 10, Open: func(n int, _ []byte) (harness.Trial, error) {
				answer := []uint64{0}
				return harness.Trial{
					Start:  func() error { answer[0] = fibGoroutines(uint64(n)); return nil },
					Result: func() ([]byte, error) { return harness.Bytes(answer), nil },
				}, nil
			}},
			{Name: "taskflow", Program: taskflow},
			{Name: "tbb", Program: tbb},
		},
	}}
}

func fibTrial(s *trialScope, n int, _ []byte) (harness.Trial, error) {
	answer := gears.NewValue(s, uint64(0))
	return harness.Trial{
		Reset:  func() error { return answer.Set(context.Background(), 0) },
		Start:  func() error { fibGears(s, uint64(n), answer); return nil },
		Result: func() ([]byte, error) { return cellBytes([]cell{answer}) },
	}, nil
}

func fibGears(o gears.Owner, n uint64, out cell) {
	gears.Go(o, gears.Func("fibonacci", func(c *gears.Context) error {
		if n < 2 {
			*out.Write(c) = n
			return nil
		}
		a, b := gears.EmptyValue[uint64](c), gears.EmptyValue[uint64](c)
		fibGears(c, n-1, a)
		fibGears(c, n-2, b)
		c.Goto(gears.Func("add", func(c *gears.Context) error {
			*out.Write(c) = a.Read(c) + b.Read(c)
			return nil
		}, a.In(), b.In(), out.Out()))
		return nil
	}, out.Out()))
}

func fibGoroutines(n uint64) uint64 {
	if n < 2 {
		return n
	}
	var halves struct {
		sync.WaitGroup
		a, b uint64
	}
	halves.Add(2)
	go func() { halves.a = fibGoroutines(n - 1); halves.Done() }()
	go func() { halves.b = fibGoroutines(n - 2); halves.Done() }()
	halves.Wait()
	return halves.a + halves.b
}
