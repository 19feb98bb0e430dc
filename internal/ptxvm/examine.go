package ptxvm

import (
	"errors"
	"fmt"
)

// A Buffer is a stretch of global memory for [Program.Examine].
type Buffer struct {
	Bytes []byte
	Rule  Rule
}

// A Rule says what a launch may do with a buffer.
type Rule uint8

// The rules.
const (
	Ordered  Rule = iota // no two threads conflict
	ReadOnly             // no thread changes it
	Free
)

const bufferBits = 42

// Address is where a kernel finds the buffer with a number. Buffers are so far apart
// that an access that misses one is still nearest to it.
func Address(buffer int) uint64 { return uint64(buffer+1) << bufferBits }

// Locate returns the buffer nearest to an address, and the offset from its start.
func Locate(address uint64) (buffer, offset int) {
	buffer = int((address+1<<(bufferBits-1))>>bufferBits) - 1
	return buffer, int(address - Address(buffer))
}

// A Touch is one thread's access.
type Touch struct {
	Block, Thread [3]int
	Place         string
	Writes        bool
	Atomic        bool
	Global        bool
}

// A StrayError is an access to what is not there.
type StrayError struct {
	Touch
	Address uint64
	message string
}

func (s *StrayError) Error() string { return s.message }

// A TrespassError is a store to a buffer that is ReadOnly.
type TrespassError struct {
	Touch
	Address uint64
}

func (t *TrespassError) Error() string {
	return fmt.Sprintf("%s writes an input at %#x", t.Place, t.Address)
}

// A ConflictError is two accesses to one address, of which one writes, with no barrier between.
type ConflictError struct {
	First, Second Touch
	Address       uint64
}

func (c *ConflictError) Error() string {
	return fmt.Sprintf("%s and %s conflict at %#x", c.First.Place, c.Second.Place, c.Address)
}

// ErrTooLong ends a launch that has used up its budget.
var ErrTooLong = errors.New("it takes too long to interpret")

// Examine is Run on the buffers, for at most so many instructions. It ends at the first
// access that breaks a rule, whichever order the threads happen to have. It reports
// whether their order may still matter, through atomics.
func (p *Program) Examine(l Launch, buffers []Buffer, budget int) (atomics bool, err error) {
	m := p.machine(l)
	w := &watch{machine: m, buffers: buffers, budget: budget, shadows: make([]shadow, len(buffers)), grain: [...]uint64{16, 16, 16}}
	for _, in := range p.code {
		if (in.flow == load || in.flow == store || in.flow == update) && in.space != localSpace {
			w.grain[in.space] = min(w.grain[in.space], in.width())
		}
	}
	m.watch = w
	err = m.runBlocks()
	return w.atomics, err
}

func (in *instruction) width() uint64 {
	if in.flow == update {
		return uint64(max(in.kind.bits/8, 1))
	}
	return uint64(max(in.kind.bits/8, 1)) * uint64(len(in.operands))
}

// A watch finds conflicts. Blocks run one after another, and a clock ticks at the start
// of each and at every barrier, so the time of an access says what orders it.
type watch struct {
	*machine
	buffers []Buffer
	budget  int
	grain   [sharedSpace + 1]uint64 // the smallest access, by space
	shadows []shadow
	shared  shadow
	atomics bool

	now, blockBegan, barrierAt uint32
	warpBarrierAt              [1024 / warpSize]uint32
}

// A shadow has the past of each grain of a memory. Its parts are made when first needed.
type shadow struct{ stores, loads, atomics [][2]trace }

// A trace is an access, unless its time is 0.
type trace struct {
	time, block, next uint32
	thread            uint16
}

func (w *watch) holding(address uint64) allocation {
	if buffer, _ := Locate(address); uint(buffer) < uint(len(w.buffers)) {
		return allocation{Address(buffer), w.buffers[buffer].Bytes}
	}
	return allocation{}
}

func (w *watch) beginBlock() {
	if w.passBarrier(); w != nil {
		w.blockBegan = w.now
	}
}

func (w *watch) passBarrier() {
	if w != nil {
		w.now++
		w.barrierAt = w.now
	}
}

func (w *watch) passWarpBarrier(warp int) {
	if w != nil {
		w.now++
		w.warpBarrierAt[warp] = w.now
	}
}

// ordered reports whether an earlier access surely comes before what a thread does now.
// Another block's shared memory is other memory.
func (w *watch) ordered(past trace, thread uint16, in space) bool {
	if past.time < w.blockBegan {
		return past.time == 0 || in == sharedSpace
	}
	warp := thread / warpSize
	return past.thread == thread || past.time < w.barrierAt || past.thread/warpSize == warp && past.time < w.warpBarrierAt[warp]
}

func (w *watch) note(t *thread, in *instruction, address, size uint64) error {
	s, offset, length := &w.shared, address, len(w.blockMemory)
	switch buffer, at := Locate(address); {
	case in.space == sharedSpace:
	case in.space != globalSpace || w.buffers[buffer].Rule == Free:
		return nil
	case w.buffers[buffer].Rule == Ordered:
		s, offset, length = &w.shadows[buffer], uint64(at), len(w.buffers[buffer].Bytes)
	case in.flow == load:
		return nil
	default:
		return &TrespassError{w.describe(t), address}
	}
	own, others := &s.stores, [...][][2]trace{s.stores, s.loads, s.atomics}
	switch {
	case in.flow == update || in.volatile:
		own, others[2], w.atomics = &s.atomics, nil, true
		if in.flow == load {
			others[1] = nil
		}
	case in.flow == load:
		own, others[1] = &s.loads, nil
	}
	grain := w.grain[in.space]
	if *own == nil {
		*own = make([][2]trace, uint64(length)/grain+1)
	}
	now := trace{w.now, uint32(w.block), uint32(t.next), uint16(t.number)}
	for i := offset / grain; i < (offset+size)/grain; i++ {
		for _, pasts := range others {
			for j := 0; pasts != nil && j < 2; j++ {
				if past := pasts[i][j]; !w.ordered(past, now.thread, in.space) {
					return &ConflictError{w.recall(past), w.recall(now), address + i*grain - offset}
				}
			}
		}
		w.keep(&(*own)[i], now, in.space)
	}
	return nil
}

// keep holds on to two accesses that are not ordered, if there are any: whichever thread
// comes next, one of them is another's.
func (w *watch) keep(pasts *[2]trace, now trace, in space) {
	if w.ordered(pasts[0], now.thread, in) {
		pasts[0] = now
	} else {
		pasts[1] = now
	}
}

func (m *machine) describe(t *thread) Touch {
	return m.recall(trace{block: uint32(m.block), next: uint32(t.next), thread: uint16(t.number)})
}

func (m *machine) recall(past trace) Touch {
	in := &m.code[past.next-1]
	return Touch{
		Block: coordinates(int(past.block), m.Grid), Thread: coordinates(int(past.thread), m.Block),
		Place: in.place, Writes: in.flow != load, Atomic: in.flow == update, Global: in.space == globalSpace,
	}
}
