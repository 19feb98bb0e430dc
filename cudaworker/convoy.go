package cudaworker

import (
	"slices"

	"github.com/gogears/gogears/internal/cuda"
)

// The driver takes 3 us for a launch, which is the whole cost of a small gear.
// It takes a tenth of that to point a node of a CUDA graph at another kernel, and
// the GPU runs a graph's kernels with smaller gaps too. So while gears keep
// coming, a stream gathers launches into a convoy and sends them as one graph.
//
// A gathered launch counts as made, so nothing could be done about a refusal.
// Only a launch like one that the driver has accepted is gathered.
const convoyLength = 16

type convoy struct {
	launches [convoyLength]cuda.Launch
	count    int
	first    uint64  // the number of the first launch's flight
	chains   []chain // in the order of their last use
}

// A chain is reused only when its last launches have run, since changing it
// before then makes the driver wait.
type chain struct {
	graph *cuda.Chain
	last  uint64
}

// launchShape is what the driver may refuse a function's launch for.
type launchShape struct {
	grid, block [3]uint32
	shared      uint32
}

// send launches for the flights of s from the number first on, of which the last
// may be yet to depart.
func (l *loop) send(s *stream, first uint64, fn *function, launch *cuda.Launch) error {
	shape := launchShape{launch.Grid, launch.Block, launch.Shared}
	// An idle stream's first kernel should not wait for company.
	if shape != fn.accepted || first == s.landed+1 {
		if l.disband(s); l.Err() != nil {
			return l.Err()
		}
		if err := l.driver.Launch(launch); err != nil {
			return err
		}
		fn.accepted = shape
		return nil
	}
	c := &s.convoy
	if c.count == 0 {
		c.first = first
	}
	place := &c.launches[c.count]
	buffer := place.Params[:0]
	*place = *launch
	place.Params = append(buffer, launch.Params...) //nolint:gocritic // the place's own buffer
	if c.count++; c.count == convoyLength {
		if err := l.classify(l.sendChain(s)); err != nil {
			l.graph.Log().Debug().Err(err).Msg("kernels are launched one by one")
			l.disband(s)
		}
		c.count = 0
	}
	return nil
}

func (l *loop) sendChain(s *stream) error {
	c := &s.convoy
	if len(c.chains) == 0 || c.chains[0].last > s.finished {
		graph, err := l.driver.CreateChain(c.launches[:])
		if err != nil {
			return err
		}
		c.chains = slices.Insert(c.chains, 0, chain{graph: graph})
	}
	used := chain{c.chains[0].graph, s.launched + 1}
	c.chains = append(slices.Delete(c.chains, 0, 1), used)
	return l.driver.LaunchChain(used.graph, c.launches[:], s.handle)
}

// disband sends what has been gathered one by one.
func (l *loop) disband(s *stream) {
	c := &s.convoy
	for i := 0; i < c.count && l.Err() == nil; i++ {
		_ = l.lose(l.driver.Launch(&c.launches[i]))
	}
	c.count = 0
}

// sent is the number of the last flight that the driver has all of.
func (s *stream) sent() uint64 {
	if s.convoy.count > 0 {
		return s.convoy.first - 1
	}
	return s.launched
}
