package cudaworker_test

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// These tests make the CPU slower than any simulated device by having its bodies
// sleep, and wait for what has to happen in the end. None has a limit on time.

// A placing is a rig that places gears by itself.
type placing struct {
	*rig
	sims  []*simcuda.Device
	onCPU atomic.Int64 // calls of slowAdd's body
}

func newPlacing(t *testing.T, gpus int, options ...cudaworker.Option) *placing {
	t.Helper()
	p, all := new(placing), []gears.Option{gears.WithCPUs(2)}
	for range gpus {
		sim := simcuda.New(simcuda.Config{Kernels: maps.Clone(twins)})
		t.Cleanup(func() { checkDriver(t, sim) })
		p.sims = append(p.sims, sim)
		all = append(all, cudaworker.IfPresent(append([]cudaworker.Option{sim.Option()}, options...)...))
	}
	rt, err := gears.New(all...)
	p.rig = rigOf(t, rt, err)
	return p
}

const short = 16

// slowAdd is add for arrays of short elements, and takes the CPU at least so long.
func (p *placing) slowAdd(to, from array, takes time.Duration) gears.Gear {
	return gears.Func("slow add", func(c *gears.Context) error {
		p.onCPU.Add(1)
		time.Sleep(takes)
		dst := to.Write(c)
		for i, x := range from.Read(c) {
			dst[i] = x + 1
		}
		return nil
	}, to.Out(), from.In(), gears.Scalar[int32](1), gears.Scalar(short)).GPU(addKernel.Block(short))
}

// runSlow runs one gear from the host to the host, and reports whether a GPU took it.
func (p *placing) runSlow(takes time.Duration) bool {
	before, a := p.onCPU.Load(), gears.FromSlice(p, ramp(short, 0))
	p.Go(p.slowAdd(a, a, takes))
	p.want(a, ramp(short, 1))
	return p.onCPU.Load() == before
}

func (p *placing) until(what string, done func() bool) {
	p.Helper()
	for !done() {
		if p.ctx.Err() != nil {
			p.Fatalf("never: %s", what)
		}
	}
}

// gated is a driver that compiles nothing until it may.
type gated struct {
	cuda.Driver
	reached func()
	open    chan struct{}
}

func (g gated) LoadModule(source string) (cuda.Module, error) {
	g.reached()
	<-g.open
	return g.Driver.LoadModule(source)
}

func wrapDriver(wrap func(cuda.Driver) cuda.Driver) cudaworker.Option {
	return func(s *cuda.Settings) {
		driver, _ := s.Load()
		s.Load = func() (cuda.Driver, error) { return wrap(driver), nil }
	}
}

func TestASmallJobDoesNotStartTheDriver(t *testing.T) {
	p := newPlacing(t, 1)
	a := gears.FromSlice(p, ramp(100, 0))
	p.Go(add(a, a, 1))
	p.want(a, ramp(100, 1))
	p.must(p.Close())
	if calls := p.sims[0].Calls(simcuda.AnyMethod); calls != 0 {
		t.Errorf("the driver had %d calls", calls)
	}
	_, err := p.GPU()
	p.wantErr(err, gears.ErrClosed)
}

func TestWhatNeedsTheGPUStartsIt(t *testing.T) {
	for name, need := range map[string]func(*placing, array){
		"a pin":    func(p *placing, a array) { p.Go(add(a, a, 0).On(gears.GPU)) },
		"Prefetch": func(_ *placing, a array) { a.Prefetch(gears.GPU) },
		"Warm":     func(p *placing, _ array) { p.Warm() },
		"GPU":      func(p *placing, _ array) { _, err := p.GPU(); p.must(err) },
		"a child": func(p *placing, a array) {
			p.Go(gears.Func("parent", func(c *gears.Context) error { c.Go(add(a, a, 0).On(gears.GPU)); return nil }, a.InOut()))
		},
	} {
		p := newPlacing(t, 1)
		need(p, gears.FromSlice(p, ramp(short, 0)))
		if p.must(p.Wait(p.ctx)); p.sims[0].Calls("RetainContext") != 1 {
			t.Errorf("%s did not start the GPU", name)
		}
	}
}

func TestWorkEarnsTheGPUAndGoesOnWhileItCompiles(t *testing.T) {
	var compiling atomic.Bool
	open := make(chan struct{})
	p := newPlacing(t, 1, wrapDriver(func(d cuda.Driver) cuda.Driver { return gated{d, func() { compiling.Store(true) }, open} }))
	letCompile := sync.OnceFunc(func() { close(open) })
	defer letCompile()
	p.until("compiling", func() bool { return !p.runSlow(10*time.Millisecond) && compiling.Load() })
	letCompile()
	p.until("on the GPU", func() bool { return p.runSlow(10 * time.Millisecond) })
}

func TestAKernelThatDoesNotCompileStaysOnTheCPU(t *testing.T) {
	p := newPlacing(t, 1)
	p.sims[0].FailCall("LoadModule", 1, cuda.InvalidPTX)
	a := gears.NewArray[int32](p, short)
	p.Warm(p.slowAdd(a, a, 0), gears.Gear{}, add(a, a, 0).GPU(nil))
	for range 4 {
		if p.runSlow(5 * time.Millisecond) {
			t.Fatal("the GPU took it")
		}
	}
}

func TestAGPUThatCannotStartChangesNoResult(t *testing.T) {
	p := newPlacing(t, 1, cudaworker.GPU(3))
	a := gears.FromSlice(p, ramp(short, 0))
	a.Keep(gears.GPU)
	p.Go(add(a, a, 1))
	p.want(a, ramp(short, 1))
	p.must(p.Wait(p.ctx))
	_, err := p.GPU()
	p.wantErr(err, gears.ErrNoGPU, "no GPU 3", "lists 1")
}

// The device stands still, so every gear that is launched is so ahead of its predecessor.
func TestAPlacedChainIsLaunchedAheadAndUploadedOnce(t *testing.T) {
	const length = 10
	p := newPlacing(t, 1)
	a := gears.FromSlice(p, ramp(short, 0))
	step := p.slowAdd(a, a, 20*time.Millisecond)
	p.Warm(step)
	p.runSlow(20 * time.Millisecond)
	before := p.Stats()
	p.Go(step.On(gears.GPU))
	p.must(a.Wait(p.ctx))

	resume := p.sims[0].Pause()
	defer resume()
	for range length {
		p.Go(step)
	}
	p.until("all launched", func() bool { time.Sleep(time.Millisecond); return p.Stats().Gears-before.Gears == 1+length })
	resume()
	p.want(a, ramp(short, 1+length))
	if p.wantMoved(4*short, 4*short); p.onCPU.Load() != 1 {
		t.Errorf("%d gears ran on the CPU", p.onCPU.Load()-1)
	}
}

// The reader's kernel is not compiled, so it is for the CPU, though it is linked when
// the writer has been launched already.
func TestAGearThatGoesElsewhereWaitsForTheEnd(t *testing.T) {
	p := newPlacing(t, 1)
	a := gears.FromSlice(p, ramp(short, 0))
	write := add(a, a, 1).On(gears.GPU)
	p.Go(write)
	p.must(a.Wait(p.ctx))
	resume := p.sims[0].Pause()
	defer resume()
	p.Go(write)
	p.until("launched", func() bool { time.Sleep(time.Millisecond); return p.Stats().Launches == 2 })
	time.Sleep(5 * time.Millisecond)
	p.Go(p.slowAdd(a, a, 0))
	if time.Sleep(20 * time.Millisecond); p.onCPU.Load() != 0 {
		t.Error("it began while its input was being written")
	}
	resume()
	if p.want(a, ramp(short, 3)); p.onCPU.Load() != 1 {
		t.Error("it waited for the compiler")
	}
}

func TestIndependentGearsFillBothKinds(t *testing.T) {
	p := newPlacing(t, 1)
	p.Warm(add(gears.NewArray[int32](p, 1), gears.NewArray[int32](p, 1), 0))
	// The GPU is the faster, until enough is queued for it.
	p.until("on the GPU", func() bool { return p.runSlow(2 * time.Millisecond) })
	p.until("on both", func() bool {
		const gearsEach = 3000
		onCPU, launches := p.onCPU.Load(), p.Stats().Launches
		s := p.NewScope(p.ctx)
		defer s.Close()
		resume := p.sims[0].Pause()
		for i := 0; i < gearsEach && p.onCPU.Load() < onCPU+3; i++ {
			a := gears.NewArray[int32](s, short)
			s.Go(p.slowAdd(a, a, 2*time.Millisecond))
		}
		resume()
		p.must(s.Wait(p.ctx))
		return p.onCPU.Load() >= onCPU+3 && p.Stats().Launches > launches
	})
}

func TestHintsMoveDataAndNeverFail(t *testing.T) {
	p := newPlacing(t, 1)
	a := gears.FromSlice(p, ramp(short, 0))
	a.Prefetch(gears.GPU)
	p.must(p.Wait(p.ctx))
	p.wantMoved(4*short, 0)
	p.Go(add(a, a, 1).On(gears.GPU))
	a.Prefetch(gears.CPU)
	p.must(p.Wait(p.ctx))
	p.wantMoved(4*short, 4*short)

	broken, released, planted := gears.NewArray[int32](p, 1), gears.NewArray[int32](p, 1), errors.New("planted")
	gate := make(chan struct{})
	p.Go(gears.Func("fail", func(*gears.Context) error { <-gate; return planted }, broken.Out()))
	released.Release()
	for _, d := range []gears.Data{broken, released, gears.EmptyValue[int](p), gears.NewValue(p, "pointers"), new(gears.Value[int])} {
		for _, kind := range []gears.Device{gears.GPU, gears.CPU, gears.Anywhere, 200} {
			d.Keep(kind)
		}
	}
	close(gate)
	p.wantErr(p.Wait(p.ctx), planted)
	if s := p.Stats(); s.Failed != 1 || s.Skipped != 0 {
		t.Errorf("%d gears failed and %d were skipped, want only the planted one", s.Failed, s.Skipped)
	}
}

func TestMetaGearsSeeAFailedHintAsSkipped(t *testing.T) {
	r, sim := timedSimulation(t)
	a := gears.FromSlice(r, ramp(short, 0))
	r.chain(a, 1, func() {})
	sim.Kill()
	a.Prefetch(gears.CPU)
	r.must(r.Wait(r.ctx))
	if e := r.events[len(r.events)-1]; e.Name != "prefetch" || !e.Skipped || !errors.Is(e.Err, gears.ErrDeviceLost) {
		t.Errorf("the last event is %+v", e)
	}
}

func TestAHintDoesNotWaitForAMissingProducer(t *testing.T) {
	p := newPlacing(t, 1)
	inner := p.NewScope(p.ctx)
	defer inner.Close()
	out := gears.NewArray[int32](p, short)
	inner.Go(add(out, gears.EmptyArray[int32](inner, short), 1))
	out.Prefetch(gears.GPU)
	out.Prefetch(gears.CPU)
	p.must(p.Wait(p.ctx))
}

func TestGoEitherSpawnsOnePlan(t *testing.T) {
	p := newPlacing(t, 1)
	p.Warm()
	run := func(d gears.Device) (onGPU bool) {
		a, before := gears.FromSlice(p, ramp(short, 0)), p.onCPU.Load()
		gears.GoEither(p, d, func(kind gears.Device) []gears.Gear {
			if kind == gears.GPU {
				return []gears.Gear{add(a, a, 2)}
			}
			return []gears.Gear{p.slowAdd(a, a, 5*time.Millisecond), p.slowAdd(a, a, 5*time.Millisecond)}
		})
		p.want(a, ramp(short, 2))
		return p.onCPU.Load() == before
	}
	if run(gears.CPU) || p.Stats().Launches != 0 || !run(gears.GPU) || p.Stats().Launches != 1 {
		t.Fatal("a pinned plan ran elsewhere")
	}
	p.until("on the GPU", func() bool { return run(gears.Anywhere) })
}

func TestTwoGPUsShareWorkAndOneOutlivesTheOther(t *testing.T) {
	p := newPlacing(t, 2)
	p.Warm()
	table := gears.FromSlice(p, ramp(short, 0))
	spread := func() (outs []array) {
		for range 200 {
			outs = append(outs, gears.NewArray[int32](p, short))
			p.Go(add(outs[len(outs)-1], table, 1).On(gears.GPU))
		}
		return outs
	}
	sum := gears.NewArray[int32](p, short)
	p.until("on both", func() bool {
		for _, out := range spread() {
			p.Go(add(sum, out, 1).On(gears.GPU)) // some read what the other GPU wrote
		}
		p.want(sum, ramp(short, 2))
		return p.sims[0].Calls("Launch") > 0 && p.sims[1].Calls("Launch") > 0
	})
	p.must(p.Wait(p.ctx))

	p.sims[0].Kill()
	p.until("the loss is met", func() bool { spread(); return p.Wait(p.ctx) != nil })
	for _, out := range spread() {
		p.want(out, ramp(short, 1))
	}
	name, err := p.GPU()
	if p.must(err); name != "simulated GPU, simulated GPU" {
		t.Errorf("the GPUs are called %q", name)
	}
	p.wantErr(p.Close(), gears.ErrDeviceLost)
}

func TestBadOptionsAreRefused(t *testing.T) {
	var many []gears.Option
	for range 16 {
		many = append(many, cudaworker.IfPresent())
	}
	for _, options := range [][]gears.Option{many, {gears.WithPreferred(3)}} {
		if _, err := gears.New(options...); !errors.Is(err, gears.ErrInvalid) {
			t.Errorf("got %v, want ErrInvalid", err)
		}
	}
}
