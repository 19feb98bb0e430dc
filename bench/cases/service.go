package cases

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// A request looks up a shared table in several parallel parts, and adds the parts up.
const (
	clients     = 256
	tableLength = 1 << 16
	parts       = 4
	lookups     = 256 // in each part
	cancelEvery = 17  // requests; coprime with clients, so that every client cancels some
)

func serviceCases() []harness.Case {
	service := func(name string, tail bool) harness.Case {
		return harness.Case{
			Name: "cpu/" + name, Work: name, Sizes: []int{clients * 200}, Problem: serviceProblem,
			Ours: onCPU(func(s *trialScope, requests int, input []byte) (harness.Trial, error) {
				return gearHandler(s, harness.Values[int32](input)).trial(requests, tail), nil
			}),
			Peers: []harness.Peer{{Name: "goroutines", Open: func(requests int, input []byte) (harness.Trial, error) {
				return goroutineHandler(harness.Values[int32](input)).trial(requests, tail), nil
			}}},
		}
	}
	throughput := service("service", false)
	throughput.Unit = "request"
	return []harness.Case{throughput, service("service/p99", true)}
}

func lookUp(table []int32, request, part int) (sum uint64) {
	for i := range lookups {
		sum += uint64(table[mix(uint64((request*parts+part)*lookups+i), 0)>>32%tableLength])
	}
	return sum
}

func cancelled(request int) bool { return request%cancelEvery == cancelEvery-1 }

// serviceProblem wants each request's sum, or zero from one that was cancelled in time.
func serviceProblem(requests, _ int) harness.Problem {
	table := randomKeys(tableLength)
	return harness.Problem{Input: harness.Bytes(table), Check: every(requests, func(got []uint64, request int) error {
		var want uint64
		for part := range parts {
			want += lookUp(table, request, part)
		}
		if got[request] == want || cancelled(request) && got[request] == 0 {
			return nil
		}
		return errors.New("wrong sum")
	})}
}

// A handler serves one request, and calls started once its work is spawned.
type handler func(ctx context.Context, request int, started func()) (uint64, error)

func gearHandler(server *trialScope, values []int32) handler {
	table := gears.FromSlice(server, values)
	return func(ctx context.Context, request int, started func()) (uint64, error) {
		s := server.NewScope(ctx)
		defer s.Close()
		var sums [parts]cell
		total := gears.NewValue(s, uint64(0))
		args := [1 + parts]gears.Arg{total.Out()}
		for part := range sums {
			sum := gears.NewValue(s, uint64(0))
			s.Go(gears.Func("look up", func(c *gears.Context) error {
				*sum.Write(c) = lookUp(table.Read(c), request, part)
				return nil
			}, table.In(), sum.Out()))
			sums[part], args[1+part] = sum, sum.In()
		}
		s.Go(gears.Func("add", func(c *gears.Context) error {
			var all uint64
			for _, sum := range sums {
				all += sum.Read(c)
			}
			*total.Write(c) = all
			return nil
		}, args[:]...))
		started()
		return total.Get(ctx)
	}
}

func goroutineHandler(table []int32) handler {
	return func(ctx context.Context, request int, started func()) (total uint64, err error) {
		var sums [parts]uint64
		var group sync.WaitGroup
		for part := range sums {
			group.Go(func() {
				if ctx.Err() == nil {
					sums[part] = lookUp(table, request, part)
				}
			})
		}
		started()
		group.Wait()
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for _, sum := range sums {
			total += sum
		}
		return total, nil
	}
}

// trial has each client send its next request as soon as the last is answered. With tail,
// the figure is the 99th percentile of the latency of requests that were not cancelled.
func (handle handler) trial(requests int, tail bool) harness.Trial {
	answers, latencies := make([]uint64, requests), make([]time.Duration, requests)
	trial := harness.Trial{
		Reset: func() error { clear(answers); return nil },
		Start: func() error {
			var errs [clients]error
			var group sync.WaitGroup
			for client := range clients {
				group.Go(func() {
					for request := client; request < requests && errs[client] == nil; request += clients {
						begin := time.Now()
						answers[request], errs[client] = handle.send(request)
						latencies[request] = time.Since(begin)
					}
				})
			}
			group.Wait()
			return errors.Join(errs[:]...)
		},
		Result: func() ([]byte, error) { return harness.Bytes(answers), nil },
	}
	if tail {
		trial.Figure = func() time.Duration { return percentile99(latencies) }
	}
	return trial
}

func (handle handler) send(request int) (uint64, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if !cancelled(request) {
		return handle(ctx, request, func() {})
	}
	answer, err := handle(ctx, request, cancel)
	if errors.Is(err, context.Canceled) {
		return 0, nil
	}
	return answer, err
}

func percentile99(latencies []time.Duration) time.Duration {
	var answered []time.Duration
	for request, latency := range latencies {
		if !cancelled(request) {
			answered = append(answered, latency)
		}
	}
	slices.Sort(answered)
	return answered[len(answered)*99/100]
}
