package model_test

import (
	"errors"
	"flag"
	"runtime/debug"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/model"
	"github.com/gogears/gogears/internal/simcuda"
)

var (
	firstProgram = flag.Uint64("first", 0, "the number of the first program of TestNumberedPrograms")
	programs     = flag.Uint64("programs", 100, "how many it runs")
)

// This is the form for very long runs, which can be shared out with -first.
func TestNumberedPrograms(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	noneLeft := model.Goroutines(10 * time.Second)
	var started int64
	for n := *firstProgram; n < *firstProgram+*programs; n++ {
		p := model.Numbered(n)
		ran, err := runNumbered(p, n)
		if err != nil {
			t.Fatalf("program %d: %v\n%#v", n, err, p)
		}
		started += ran
	}
	if err := noneLeft(); err != nil {
		t.Fatal(err)
	}
	t.Logf("%d programs started %d gears", *programs, started)
}

// runNumbered gives one program in 20 a simulated GPU, which costs three times as much.
func runNumbered(p *model.Program, n uint64) (started int64, err error) {
	options, audit := []gears.Option{gears.WithCPUs([]int{1, 2, 3, 2, 4, 2, 8}[n%7])}, func() error { return nil }
	machine := model.Machine{GPU: n%20 == 0}
	if machine.GPU {
		sim := simcuda.New(simulator(n))
		options, audit = append(options, gears.WithPreferred(gears.GPU), cudaworker.Required(sim.Option())), sim.Audit
	}
	rt, err := gears.New(options...)
	if err != nil {
		return 0, err
	}
	if err := model.Predict(p, machine).Check(rt); err != nil {
		return 0, errors.Join(err, audit())
	}
	return rt.Stats().Gears, audit()
}
