package ptxvm

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// A Launch is one run of a program. Sides are x, y and z.
type Launch struct {
	Grid, Block [3]int
	Shared      int // bytes
	Params      []byte
	Memory      Memory
	Seed        uint64 // of the order of blocks and threads
	// Alone, if set, is called before each block, and may change Params. The block then
	// sees itself as the first.
	Alone func(block [3]int)
}

type machine struct {
	*Program
	Launch
	random *rand.Rand
	global global
	watch  *watch // nil unless the launch is examined
	spare  []*thread

	steps       int // instructions so far
	block       int // the one that is running
	blockMemory []byte
}

type thread struct {
	registers []uint64
	local     []byte
	next      int
	number    int // in its block
}

// Run runs every thread, and returns the global memory that they used.
func (p *Program) Run(l Launch) ([]Use, error) {
	m := p.machine(l)
	if err := m.runBlocks(); err != nil {
		return nil, err
	}
	return m.global.uses()
}

func (p *Program) machine(l Launch) *machine {
	return &machine{
		Program: p, Launch: l, random: rand.New(rand.NewPCG(l.Seed, 0)), global: global{find: l.Memory},
		blockMemory: make([]byte, p.shared+l.Shared),
	}
}

func (m *machine) runBlocks() error {
	for _, m.block = range m.shuffled(m.Grid) {
		if m.Alone != nil {
			m.Alone(coordinates(m.block, m.Grid))
		}
		if err := m.runBlock(); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) shuffled(sides [3]int) []int { return m.random.Perm(sides[0] * sides[1] * sides[2]) }

func coordinates(n int, sides [3]int) [3]int {
	return [3]int{n % sides[0], n / sides[0] % sides[1], n / sides[0] / sides[1]}
}

func fill(n int) []byte { return bytes.Repeat([]byte{rubbish & 0xff}, n) }

// start reuses a thread that has ended, whose leavings serve as rubbish.
func (m *machine) start(number int) (t *thread) {
	if last := len(m.spare) - 1; last >= 0 {
		t, m.spare = m.spare[last], m.spare[:last]
	} else {
		t = &thread{registers: slices.Clone(m.registers), local: fill(m.local)}
	}
	t.next, t.number = 0, number
	var block [3]int
	if m.Alone == nil {
		block = coordinates(m.block, m.Grid)
	}
	for i, special := range [...][3]int{coordinates(number, m.Block), m.Block, block, m.Grid, {number % warpSize}} {
		for axis, value := range special {
			t.registers[3*i+axis] = uint64(value)
		}
	}
	return t
}

// runBlock opens a barrier when every thread has reached it or ended.
func (m *machine) runBlock() (err error) {
	for i := range m.blockMemory {
		m.blockMemory[i] = rubbish & 0xff
	}
	m.watch.beginBlock()
	var running, waiting, meeting []*thread
	for unborn := m.shuffled(m.Block); len(unborn)+len(running)+len(waiting)+len(meeting) > 0; {
		var t *thread
		switch {
		case len(unborn) > 0:
			t, unborn = m.start(unborn[0]), unborn[1:]
		case len(running) > 0:
			t, running = running[0], running[1:]
		case len(meeting) > 0:
			if running, meeting, err = m.meet(meeting, waiting); err != nil {
				return err
			}
			continue
		default:
			m.watch.passBarrier()
			running, waiting = waiting, nil
			m.random.Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
			continue
		}
		switch stop, err := m.run(t); {
		case err != nil:
			return err
		case m.watch != nil && m.steps > m.watch.budget:
			return ErrTooLong
		case stop == meet:
			meeting = append(meeting, t)
		case stop == leave:
			m.spare = append(m.spare, t)
		case stop == barrier:
			waiting = append(waiting, t)
		default:
			running = append(running, t)
		}
	}
	return nil
}

// turn is how many branches a thread takes before the others, for which it may
// be waiting, get to run.
const turn = 1 << 12

// run returns the class of the instruction that t stopped at.
func (m *machine) run(t *thread) (flow, error) {
	r := t.registers
	for branches := 0; branches < turn; {
		in := &m.code[t.next]
		t.next++
		m.steps++
		if (r[in.guard]&1 != 0) == in.negate {
			continue
		}
		switch o := in.operands; in.flow {
		case compute:
			r[o[0]] = in.apply(r[o[1]], r[o[2]], r[o[3]])
		case branch:
			t.next = in.target
			branches++
		case split:
			r[o[0]], r[o[1]] = r[o[2]], r[o[2]]>>32
		case barrier, meet, leave:
			return in.flow, nil
		default:
			if err := m.access(t, in); err != nil {
				return leave, err
			}
			// Now and then others come between a load and what is done with it.
			if in.flow == load && in.space == globalSpace && m.random.IntN(16) == 0 {
				return load, nil
			}
		}
	}
	return branch, nil
}
