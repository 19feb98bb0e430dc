package model_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

// Drivers with a fault each, which look to the checks like a faulty worker.
type (
	noWaits      struct{ cuda.Driver }
	noFrees      struct{ cuda.Driver }
	noZeroing    struct{ cuda.Driver }
	shortUploads struct{ cuda.Driver }
	launchTwice  struct{ cuda.Driver }
)

func (noWaits) WaitEvent(cuda.Stream, cuda.Event) error        { return nil }
func (noFrees) Free(cuda.Pointer, cuda.Stream) error           { return nil }
func (noZeroing) Zero(cuda.Pointer, uint64, cuda.Stream) error { return nil }

func (d shortUploads) Upload(dst cuda.Pointer, src unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	return d.Driver.Upload(dst, src, bytes-1, s)
}

func (d launchTwice) Launch(l *cuda.Launch) error {
	return errors.Join(d.Driver.Launch(l), d.Driver.Launch(l))
}

// mustCatch tries programs until one fails with the wanted message.
func mustCatch(t *testing.T, want string, try func(*model.Program) error) {
	t.Helper()
	for seed := range 1000 {
		if err := try(model.Programs().Example(seed)); err != nil && strings.Contains(err.Error(), want) {
			return
		}
	}
	t.Errorf("no program failed with %q", want)
}

func TestPlantedDriverFaultsAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(cuda.Driver) cuda.Driver
		want  string
	}{
		"no waits":      {func(d cuda.Driver) cuda.Driver { return noWaits{d} }, "unordered"},
		"no frees":      {func(d cuda.Driver) cuda.Driver { return noFrees{d} }, "left on the device"},
		"no zeroing":    {func(d cuda.Driver) cuda.Driver { return noZeroing{d} }, "wrong value"},
		"short uploads": {func(d cuda.Driver) cuda.Driver { return shortUploads{d} }, "wrong value"},
		"launch twice":  {func(d cuda.Driver) cuda.Driver { return launchTwice{d} }, "wrong value"},
	} {
		t.Run(name, func(t *testing.T) {
			mustCatch(t, c.want, func(program *model.Program) error {
				sim := simcuda.New(simulator(0))
				faulty := func(s *cuda.Settings) { s.Load = func() (cuda.Driver, error) { return c.plant(sim), nil } }
				return errors.Join(run(model.Predict(program, model.Machine{GPU: true}), gears.WithPreferred(gears.GPU), cudaworker.Required(faulty)), sim.Audit())
			})
		})
	}
}

// A gear that is changed after the prediction looks like a runtime that mistreats it.
func TestPlantedRuntimeFaultsAreCaught(t *testing.T) {
	for want, change := range map[string]func(*model.Gear){
		"counters differ":          func(g *model.Gear) { g.Placement = model.PinnedCPU },
		"wrong value":              func(g *model.Gear) { g.Sources = nil },
		"no error, want":           func(g *model.Gear) { g.Fault = "" },
		"want one of the failures": func(g *model.Gear) { g.Fault = model.Returns },
		"ran too little":           func(g *model.Gear) { g.Iterated = g.Iterated && g.Placement != model.CPUOnly },
		"ran too much":             func(g *model.Gear) { g.Iterated = g.Target.Mode != 0 },
	} {
		t.Run(want, func(t *testing.T) {
			mustCatch(t, want, func(program *model.Program) error {
				p := model.Predict(program, model.Machine{GPU: true})
				for _, s := range program.Steps {
					if g := s.Gear; g != nil && g.Holds == nil && g.Creates == nil && g.Children == nil && g.Next == nil {
						change(g)
					}
				}
				return run(p, gears.WithPreferred(gears.GPU), cudaworker.Required(simcuda.New(simulator(0)).Option()))
			})
		})
	}
}

func TestLeftGoroutinesAreCaught(t *testing.T) {
	noneLeft := model.Goroutines(time.Millisecond)
	stop := make(chan struct{})
	defer close(stop)
	go func() { <-stop }()
	if noneLeft() == nil {
		t.Error("a blocked goroutine went unnoticed")
	}
}

// A generator whose gears were mostly skipped, or whose programs were mostly
// unsure, would pass every property and test little.
func TestProgramsDoWork(t *testing.T) {
	const programs = 200
	var exact, moving, ran, failed int64
	for seed := range programs {
		p := model.Predict(model.Programs().Example(seed), model.Machine{GPU: true})
		ran, failed = ran+p.Stats.Gears, failed+p.Stats.Failed
		if p.Exact {
			exact++
			moving += min(p.Stats.UploadBytes, p.Stats.DownloadBytes, 1)
		}
	}
	report := t.Logf
	if exact < programs/2 || moving < programs/4 || ran < 15*programs || failed == 0 || failed > ran/3 {
		report = t.Errorf
	}
	report("%d programs: %d exact, %d of those move data both ways; %d gears ran, %d failed or were skipped", programs, exact, moving, ran, failed)
}
