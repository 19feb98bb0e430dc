package cases

import (
	"errors"
	"io"
	"path"
	"runtime"
	"runtime/pprof"
	"sync"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// observed is cpuRuntime with an option.
func observed(option gears.Option) func() (*gears.Runtime, error) {
	return sync.OnceValues(func() (*gears.Runtime, error) { return gears.New(gears.WithCPUs(runtime.GOMAXPROCS(0)), option) })
}

// tracingCases compare us, traced, with ourselves. The cost is the difference.
func tracingCases() (cases []harness.Case) {
	traced := observed(gears.WithTrace())
	hooked := observed(gears.WithMetaGear(gears.MetaGear{Before: func(*gears.Event) {}, After: func(*gears.Event) {}}))
	for _, c := range cpuTaskCases() {
		c.Name, c.Sweep, c.Ours = "cpu/trace/"+path.Base(c.Name), nil, setup(gearTasks).on(traced)
		c.Peers = []harness.Peer{
			{Name: "untraced", Open: onCPU(gearTasks)},
			{Name: "hooked", Open: setup(gearTasks).on(hooked)},
			{Name: "profiled", Open: profiled(onCPU(gearTasks))},
		}
		cases = append(cases, c)
	}
	return cases
}

// profiled takes a CPU profile meanwhile, for which gears are labelled.
func profiled(open harness.Opener) harness.Opener {
	return func(size int, input []byte) (harness.Trial, error) {
		trial, err := open(size, input)
		closeTrial := trial.Close
		trial.Close = func() error {
			pprof.StopCPUProfile()
			return closeTrial()
		}
		return trial, errors.Join(err, pprof.StartCPUProfile(io.Discard))
	}
}
