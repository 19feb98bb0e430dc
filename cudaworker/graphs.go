package cudaworker

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// graphs are the CUDA graphs that carry convoys. Making one costs as much as
// launching its kernels three times, so only what has come before gets its own:
//
//   - A fixed graph serves a replay's convoy that repeats to the last bit.
//   - A spare graph serves any convoy of its length, after each node is updated.
type graphs struct {
	fixed      map[string]*fixedGraph // by describe
	fixedNodes int
	spare      map[int][]spareGraph // by length, in the order of their last use
	spareNodes int

	seen        map[uint64]struct{} // lengths, and hashes of descriptions
	description []byte
	clock       int // launches sent as graphs
	sweptAt     int
	paidAt      int // when the fixed graphs made so far will have been earned
}

type fixedGraph struct {
	*cuda.Chain
	usedAt int
}

// A spareGraph is updated only when its last launches have run, since the driver
// would wait for that.
type spareGraph struct {
	*cuda.Chain
	stream *stream
	last   uint64
}

const (
	maxFixedNodes = 1 << 16
	maxSpareNodes = 1 << 13
	maxSeen       = 1 << 12
	// A fixed node saves little at each launch. So beyond the first few, one is made
	// for every nodePrice launches, and no replay of a long recording is much slower.
	nodePrice    = 16
	advanceNodes = 4 * longConvoy
)

var graphSeed = maphash.MakeSeed()

// launchGraph sends the first launches as one graph, and returns how many.
func (l *loop) launchGraph(s *stream, launches []cuda.Launch, gears [][]*context.Context, last uint64, recorded bool) (sent int, err error) {
	gs := &l.graphs
	var chain *cuda.Chain
	if recorded {
		chain, err = l.fixedGraph(launches)
	}
	if chain == nil && err == nil {
		if n := len(launches); !recorded || gs.spare[n] == nil && !gs.again(uint64(n)) {
			launches = launches[:1<<(bits.Len(uint(n))-1)]
			if len(launches) < shortConvoy {
				return 0, nil
			}
		}
		chain, err = l.spareGraph(s, launches, last)
	}
	if err == nil {
		p := l.beginLap(s)
		err = l.driver.LaunchChain(chain, s.handle)
		l.endLaunch(s, p, err == nil, gears[:len(launches)]...)
	}
	if err != nil {
		return 0, err
	}
	gs.clock += len(launches)
	return len(launches), nil
}

// again reports whether it has been asked about the key before.
func (gs *graphs) again(key uint64) bool {
	if _, seen := gs.seen[key]; seen {
		return true
	}
	if gs.seen == nil || len(gs.seen) >= maxSeen {
		gs.seen = map[uint64]struct{}{}
	}
	gs.seen[key] = struct{}{}
	return false
}

func describe(into []byte, launches []cuda.Launch) []byte {
	for i := range launches {
		l := &launches[i]
		into = binary.LittleEndian.AppendUint64(into, uint64(l.Function))
		for _, n := range [...]uint32{l.Grid[0], l.Grid[1], l.Grid[2], l.Block[0], l.Block[1], l.Block[2], l.Shared} {
			into = binary.LittleEndian.AppendUint32(into, n)
		}
		into = append(into, l.Params...) // the function fixes their size
	}
	return into
}

// fixedGraph returns nil if the launches are not to have one.
func (l *loop) fixedGraph(launches []cuda.Launch) (*cuda.Chain, error) {
	gs := &l.graphs
	gs.description = describe(gs.description[:0], launches)
	if g := gs.fixed[string(gs.description)]; g != nil {
		g.usedAt = gs.clock
		return g.Chain, nil
	}
	if !gs.again(maphash.Bytes(graphSeed, gs.description)) || gs.paidAt > gs.clock+advanceNodes*nodePrice {
		return nil, nil //nolint:nilnil // as documented
	}
	// A recording too long to keep whole holds on to its start, rather than have
	// each graph push out the next one needed.
	if gs.fixedNodes+len(launches) > maxFixedNodes && gs.clock > gs.sweptAt+maxFixedNodes {
		gs.sweptAt = gs.clock
		if err := l.dropFixed(gs.clock - 8*maxFixedNodes); err != nil {
			return nil, err
		}
	}
	if gs.fixedNodes+len(launches) > maxFixedNodes {
		return nil, nil //nolint:nilnil // as documented
	}
	chain, err := l.driver.CreateChain(launches)
	if err != nil {
		return nil, err
	}
	if gs.fixed == nil {
		gs.fixed = map[string]*fixedGraph{}
	}
	gs.fixed[string(gs.description)] = &fixedGraph{chain, gs.clock}
	gs.fixedNodes += len(launches)
	gs.paidAt = max(gs.paidAt, gs.clock) + nodePrice*len(launches)
	return chain, nil
}

// spareGraph returns a graph of the launches, which end with the flight last of s.
func (l *loop) spareGraph(s *stream, launches []cuda.Launch, last uint64) (*cuda.Chain, error) {
	gs, n := &l.graphs, len(launches)
	if at := slices.IndexFunc(gs.spare[n], func(g spareGraph) bool { return g.last <= g.stream.finished }); at >= 0 {
		chain := gs.spare[n][at].Chain
		gs.spare[n] = append(slices.Delete(gs.spare[n], at, at+1), spareGraph{chain, s, last})
		return chain, l.driver.UpdateChain(chain, launches)
	}
	if gs.spareNodes+n > maxSpareNodes {
		if err := l.dropSpare(); err != nil {
			return nil, err
		}
	}
	chain, err := l.driver.CreateChain(launches)
	if err != nil {
		return nil, err
	}
	if gs.spare == nil {
		gs.spare = map[int][]spareGraph{}
	}
	gs.spare[n], gs.spareNodes = append(gs.spare[n], spareGraph{chain, s, last}), gs.spareNodes+n
	return chain, nil
}

// dropFixed destroys the graphs last used before a time. The driver lets one that
// is queued finish.
func (l *loop) dropFixed(before int) (err error) {
	for description, g := range l.graphs.fixed {
		if g.usedAt < before {
			delete(l.graphs.fixed, description)
			l.graphs.fixedNodes -= len(g.Nodes)
			err = errors.Join(err, l.driver.DestroyChain(g.Chain))
		}
	}
	return err
}

func (l *loop) dropSpare() (err error) {
	for _, ofLength := range l.graphs.spare {
		for _, g := range ofLength {
			err = errors.Join(err, l.driver.DestroyChain(g.Chain))
		}
	}
	l.graphs.spare, l.graphs.spareNodes = nil, 0
	return err
}

// forgetChains destroys every graph, as has to be done before a function that one
// may name is unloaded.
func (l *loop) forgetChains() error {
	return errors.Join(l.dropFixed(l.graphs.clock+1), l.dropSpare())
}
