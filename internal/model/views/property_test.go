package views

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "100"); err != nil {
		panic(err)
	}
	m.Run()
}

// A kind is the check for one type of element.
type kind struct {
	bytes int
	check func(*gears.Runtime, program) error
}

func kindOf[L lane, T element[L]](bytes int) kind {
	return kind{bytes, func(rt *gears.Runtime, p program) error { return check(rt, p, newSequential[L, T](p)) }}
}

var kinds = map[int]kind{
	1: kindOf[uint8, [1]uint8](1), 3: kindOf[uint8, [3]uint8](3), 4: kindOf[uint32, [1]uint32](4), 12: kindOf[uint32, [3]uint32](12),
}

// A trial is a program, and what to run it on.
type trial struct {
	program
	kind
	options []gears.Option
	limits  map[*gputest.Meter]int
}

func drawTrial(t *rapid.T, shapes [][2]int) trial {
	return trial{
		programs(shapes).Draw(t, "program"), kinds[rapid.SampledFrom([]int{4, 3, 1, 12}).Draw(t, "element bytes")],
		[]gears.Option{gears.WithCPUs(rapid.IntRange(1, 4).Draw(t, "workers"))}, map[*gputest.Meter]int{},
	}
}

// addGPU gives the trial a GPU, whose memory holds from a part of one array to many, and
// is refused now and then.
func (tr *trial) addGPU(t *rapid.T, options ...cudaworker.Option) {
	meter := &gputest.Meter{Refuse: rapid.SliceOfN(rapid.IntRange(1, 12), 0, 4).Draw(t, "refused allocations")}
	if eighths := rapid.SampledFrom([]int{0, 3, 6, 12, 20, 40, 100}).Draw(t, "memory, in eighths of an array"); eighths > 0 {
		tr.limits[meter] = tr.Width*tr.Height*tr.bytes*eighths/8 + 1
		options = append(options, cudaworker.MemoryLimit(tr.limits[meter]))
	}
	streamed := rapid.SampledFrom([]int{0, 64}).Draw(t, "stream bytes")
	options = append(options, meter.Option(), func(s *cuda.Settings) { s.StreamBytes, s.Eager = streamed, true })
	tr.options = append(tr.options, cudaworker.Required(options...))
}

// run adds the runtime's counters to total.
func (tr *trial) run(t *rapid.T, total *gears.Stats) {
	preferred := rapid.SampledFrom([]gears.Device{gears.GPU, gears.Anywhere}).Draw(t, "preferred")
	rt, err := audit.Start(t, append(tr.options, gears.WithPreferred(preferred))...)
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	// Left to itself, placement would keep such small gears together.
	if seed := rapid.Uint64().Draw(t, "placement"); seed%4 != 3 {
		(*context.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(seed, 0)).IntN)
	}
	if err := tr.check(rt, tr.program); err != nil {
		t.Fatal(err)
	}
	for meter, limit := range tr.limits {
		if err := meter.Within(limit); err != nil {
			t.Fatal(err)
		}
	}
	s := rt.Stats()
	total.Gears, total.Skipped, total.Fused = total.Gears+s.Gears, total.Skipped+s.Skipped, total.Fused+s.Fused
	total.Launches, total.Evictions = total.Launches+s.Launches, total.Evictions+s.Evictions
}

func report(t *testing.T, total gears.Stats, onGPU bool) {
	t.Helper()
	t.Logf("%d gears ran and %d were skipped; %d fused, %d launches, %d evictions", total.Gears, total.Skipped, total.Fused, total.Launches, total.Evictions)
	if !t.Failed() && (total.Gears < total.Skipped || onGPU && min(total.Launches, total.Evictions) == 0) {
		t.Error("the programs do too little")
	}
}

func TestCPU(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTrial(t, [][2]int{{7, 5}, {100, 1}, {67, 40}, {3000, 1}})
		tr.run(t, &total)
	})
	report(t, total, false)
}

var smallShapes = [][2]int{{7, 5}, {16, 6}, {150, 1}, {72, 3}}

func TestSimulatedGPUs(t *testing.T) {
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTrial(t, smallShapes)
		sims := make([]*simcuda.Device, rapid.IntRange(1, 2).Draw(t, "GPUs"))
		for i := range sims {
			sims[i] = simcuda.New(simcuda.Config{Seed: rapid.Uint64().Draw(t, "delays")})
			tr.addGPU(t, sims[i].Option())
		}
		tr.run(t, &total)
		for _, sim := range sims {
			if err := sim.Audit(); err != nil {
				t.Fatal(err)
			}
		}
	})
	report(t, total, true)
}

// Wide accesses are chosen by the host's stride, and must suit a tile's own allocation.
func TestAChainFusesOnATileWithMemoryOfItsOwn(t *testing.T) {
	there := step{Action: blending, In: tile{X: 4, W: 66, H: 3}, Out: tile{Array: 1, X: 8, W: 66, H: 3}, K: -1}
	back := step{Action: blending, In: there.Out, Out: there.In, K: -1}
	p := program{Width: 200, Height: 3, Wrapped: [arrays]bool{true, true}, Steps: slices.Repeat([]step{there, back}, 8)}
	sim := simcuda.New(simcuda.Config{})
	patient := func(s *cuda.Settings) { s.Eager, s.Linger = true, time.Second }
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option(), patient, cudaworker.MemoryLimit(4000)))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(kinds[4].check(rt, p), rt.Close(), sim.Audit()); err != nil || rt.Stats().Fused == 0 {
		t.Errorf("%d gears were fused, with the error %v", rt.Stats().Fused, err)
	}
}

func TestRealGPU(t *testing.T) {
	// This runtime keeps the driver's context alive, which is slow to make.
	keeper, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer keeper.Close()
	var total gears.Stats
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTrial(t, append([][2]int{{67, 40}, {256, 100}}, smallShapes...))
		for range rapid.IntRange(1, 2).Draw(t, "workers on the GPU") {
			tr.addGPU(t)
		}
		tr.run(t, &total)
	})
	report(t, total, true)
}

func TestTheCheckCanFail(t *testing.T) {
	p := program{Width: 9, Height: 4, Steps: []step{{Action: failing, Out: tile{X: 2, Y: 1, W: 3, H: 2}}}}
	for want, plant := range map[string]func(*sequential[uint8, [3]uint8]){
		"wrong value": func(m *sequential[uint8, [3]uint8]) { m.values[0][35][2]++ },
		"blame 010":   func(m *sequential[uint8, [3]uint8]) { m.blames[0][10] = planted },
	} {
		rt, err := gears.New()
		if err != nil {
			t.Fatal(err)
		}
		m := newSequential[uint8, [3]uint8](p)
		plant(m)
		if err := check(rt, p, m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a report of %q", err, want)
		}
		_ = rt.Close() // it has the planted failure
	}
}
