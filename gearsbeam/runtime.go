package gearsbeam

import (
	"fmt"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
)

var process = struct {
	sync.Mutex
	options []gears.Option
	rt      *gears.Runtime
}{options: []gears.Option{cudaworker.IfPresent()}}

// Configure replaces the options of each worker process's runtime. The default is
// cudaworker.IfPresent(): every core, and the first GPU if there is one.
//
// Call it before beam.Init. A remote worker runs main up to there, without the program's own flags.
func Configure(options ...gears.Option) {
	process.Lock()
	defer process.Unlock()
	if beam.Initialized() || process.rt != nil {
		panic("gearsbeam: Configure must come before beam.Init, which workers never return from, and before Runtime")
	}
	process.options = options
}

// Runtime returns the process's runtime, which every [Map] shares, for DoFns and CombineFns of
// your own. It starts at the first call and lasts as long as the process: do not close it.
func Runtime() (*gears.Runtime, error) {
	process.Lock()
	defer process.Unlock()
	if process.rt == nil {
		rt, err := gears.New(process.options...)
		if err != nil {
			return nil, fmt.Errorf("gearsbeam: starting the worker's runtime: %w", err)
		}
		process.rt = rt
	}
	return process.rt, nil
}
