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
	add := func(c harness.Case, work setup) {
		c.Name, c.Sweep, c.Ours = "cpu/trace/"+path.Base(c.Name), nil, work.on(traced)
		c.Peers = []harness.Peer{
			{Name: "untraced", Open: onCPU(work)},
			{Name: "hooked", Open: work.on(hooked)},
			{Name: "profiled", Open: profiled(onCPU(work))},
		}
		cases = append(cases, c)
	}
	for _, c := range cpuTaskCases() {
		add(c, gearTasks)
	}
	fib := fibCases()[0]
	fib.Sizes = []int{26} // 589,252 gears
	add(fib, fibTrial)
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
