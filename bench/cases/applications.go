package cases

import (
	"context"
	"slices"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/gears"
)

// An application is a whole example, timed from host memory to host memory against the
// same program on goroutines.
type application struct {
	name string
	// The first size of each list has the target.
	cpuSizes, gpuSizes []int
	problem            func(size, calls int) harness.Problem
	ours               func(s *gears.Scope, size int, input []byte) (harness.Trial, error)
	plain              harness.Opener
}

func applicationCases() []harness.Case {
	return slices.Concat(nbodyApplication.cases(), searchApplication.cases(), videoApplication.cases())
}

func (a application) cases() []harness.Case {
	on := func(device string, sizes []int, shared func() (*gears.Runtime, error)) harness.Case {
		return harness.Case{
			Name: device + "/" + a.name, Work: a.name, Sizes: sizes[:1], Sweep: sizes[1:], Problem: a.problem,
			Ours: func(size int, input []byte) (harness.Trial, error) {
				rt, err := shared()
				if err != nil {
					return harness.Trial{}, err
				}
				s := rt.NewScope(context.Background())
				trial, err := a.ours(s, size, input)
				trial.Close = s.Close
				return trial, err
			},
			Peers: []harness.Peer{{Name: "goloops", Target: 2, Open: a.plain}},
		}
	}
	return []harness.Case{on("cpu", a.cpuSizes, cpuRuntime), gpuCase(on("gpu", a.gpuSizes, gpuRuntime))}
}
