package gearstest

import (
	"errors"
	"hash/maphash"
	"reflect"
	"slices"
	"unsafe"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/deep"
	"github.com/gogears/gogears/internal/ptxvm"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// The simulator interprets kernels on copies of their data. A kernel meets the same data in
// most runs, so it remembers what came of that.
type simulator struct {
	programs map[*ptx.Entry]decoded
	known    map[launchKey]*simulation
	bytes    int // that those hold
}

type decoded struct {
	*ptxvm.Program
	err error
}

// A simulation is one launch. Nothing changes it.
type simulation struct {
	outputs []reflect.Value // by datum
	atomics bool
	fault   error // that a kernel in Go has reported
	err     error // what the interpreter has against it
	grid    [3]int
	block   [3]int
}

type launchKey struct {
	entry *ptx.Entry
	hash  uint64
	seed  int // 0 unless it has atomics
}

const (
	// budget is some seconds of interpreting.
	budget = 1 << 28
	// maxThreads would use that up with little more than their first instructions.
	maxThreads    = budget / 32
	maxRemembered = 256 << 20
)

var errNotPTX = errors.New("it is not PTX")

func (s *simulator) decode(k *worker.Kernel) decoded {
	if k.Entry == nil {
		return decoded{err: errNotPTX}
	}
	if s.programs == nil {
		s.programs, s.known = map[*ptx.Entry]decoded{}, map[launchKey]*simulation{}
	}
	d, ok := s.programs[k.Entry]
	if !ok {
		d.Program, d.err = ptxvm.Decode(k.Module, k.Entry)
		s.programs[k.Entry] = d
	}
	return d
}

// simulate launches a gear's kernel, with its threads in the order of a seed.
func (s *simulator) simulate(k *worker.Kernel, c *meta.Context, data []*datum, seed int) *simulation {
	program := s.decode(k)
	if program.err != nil {
		return &simulation{err: program.err}
	}
	words := argumentsOf(c, data)
	key := launchKey{entry: k.Entry, hash: fingerprint(k, c.Extent(), words, data)}
	if known := s.known[key]; known != nil && !known.atomics {
		return known
	} else if known != nil {
		key.seed = seed + 1
	}
	if known := s.known[key]; known != nil {
		return known
	}
	sim := launch(program.Program, k, c.Extent(), words, data, seed)
	if s.bytes < maxRemembered {
		s.known[key] = sim
		for _, d := range data {
			s.bytes += d.Meta.Bytes()
		}
	}
	return sim
}

// argumentsOf gives each datum the buffer with its number, in which its rows have no gaps.
func argumentsOf(c *meta.Context, data []*datum) (words []uint64) {
	for _, arg := range c.Args() {
		switch word := arg.Word; {
		case arg.IsData():
			words = append(words, ptxvm.Address(slices.IndexFunc(data, func(d *datum) bool { return d.Meta == arg.Meta })))
		case arg.Meta != nil && arg.Meta.Gapped():
			width, _ := arg.Meta.Sides()
			words = append(words, uint64(width))
		default:
			words = append(words, word)
		}
	}
	return words
}

func fingerprint(k *worker.Kernel, extent meta.Index, words []uint64, data []*datum) uint64 {
	var h maphash.Hash
	h.SetSeed(hashing)
	maphash.WriteComparable(&h, extent)
	maphash.WriteComparable(&h, [...]int{k.Threads[0], k.Threads[1], k.Threads[2], k.SharedBytes, k.Coarsening})
	maphash.WriteComparable(&h, k.IndexIsBlock)
	for _, word := range words {
		maphash.WriteComparable(&h, word)
	}
	for _, d := range data {
		maphash.WriteComparable(&h, d.Mode)
		maphash.WriteComparable(&h, d.before.Len())
		maphash.WriteComparable(&h, d.before.Type())
		if d.Mode&meta.Proved == 0 || d.Mode&meta.In != 0 {
			h.Write(deep.Bytes(d.before))
		}
	}
	return h.Sum64()
}

func launch(program *ptxvm.Program, k *worker.Kernel, extent meta.Index, words []uint64, data []*datum, seed int) *simulation {
	sim := &simulation{outputs: make([]reflect.Value, len(data))}
	if sim.grid, sim.block, sim.err = geometry(k, extent); sim.err != nil {
		return sim
	}
	var buffers []ptxvm.Buffer
	for i, d := range data {
		if d.Mode.Writes() {
			sim.outputs[i] = clone(d.before)
			buffers = append(buffers, ptxvm.Buffer{Bytes: deep.Bytes(sim.outputs[i])})
		} else {
			buffers = append(buffers, ptxvm.Buffer{Bytes: deep.Bytes(d.before), Rule: ptxvm.ReadOnly})
		}
	}
	l := ptxvm.Launch{Grid: sim.grid, Block: sim.block, Shared: k.SharedBytes, Seed: uint64(seed)}
	var report struct {
		word   uint64
		record worker.FaultRecord
	}
	if own := len(words); k.Generated != nil {
		at := ptxvm.Address(len(buffers))
		buffers = append(buffers, ptxvm.Buffer{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&report)), unsafe.Sizeof(report)), Rule: ptxvm.Free})
		words = append(words, 0, 0, 0, uint64(extent.X), uint64(extent.Y), uint64(extent.Z), at, at+8)
		if words = append(words, make([]uint64, worker.Producers)...); !k.IndexIsBlock {
			l.Alone = func(index [3]int) {
				for axis, i := range index {
					words[own+axis], words[own+3+axis] = uint64(i), uint64(i+1)
				}
				k.Entry.Pack(l.Params, words)
			}
		}
	}
	l.Params = k.Entry.Pack(nil, words)
	if sim.atomics, sim.err = program.Examine(l, buffers, budget); report.record.Site != 0 {
		sim.fault, sim.err = k.Generated.Fault(report.record), nil
	}
	return sim
}

// geometry gives each index of a kernel in Go a block to itself. A GPU thread covers
// several, and would hide a conflict among them.
func geometry(k *worker.Kernel, extent meta.Index) (grid, block [3]int, err error) {
	grid, block = sidesOf(extent), [3]int{1, 1, 1}
	if k.Generated == nil || k.IndexIsBlock {
		most := 1024
		if limit := k.Entry.MaxBlock; limit[0] > 0 {
			most = min(most, limit[0]*limit[1]*limit[2])
		}
		var tile [3]int
		if block, tile, err = k.Tiling(extent, most); err != nil {
			return grid, block, err
		}
		for axis := range grid {
			grid[axis] = (grid[axis] + tile[axis] - 1) / tile[axis]
		}
	}
	if grid[0]*grid[1]*grid[2] > maxThreads/(block[0]*block[1]*block[2]) {
		err = ptxvm.ErrTooLong
	}
	return grid, block, err
}
