package gearstest

import (
	"errors"
	"fmt"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/deep"
	"github.com/gogears/gogears/internal/ptxvm"
	"github.com/gogears/gogears/ptx"
)

var errNotSimulated = errors.New("gearstest cannot run its GPU body")

// interpret runs the gear's kernel, and reports what it does wrong.
func (e *execution) interpret() {
	sim := e.simulator.simulate(e.kernel, e.c, e.data, e.cut)
	clash, _ := errors.AsType[*ptxvm.ConflictError](sim.err)
	trespass, _ := errors.AsType[*ptxvm.TrespassError](sim.err)
	stray, _ := errors.AsType[*ptxvm.StrayError](sim.err)
	switch {
	case sim.err == nil:
		e.launch = sim
	case clash != nil:
		e.findConflict(sim, clash)
	case trespass != nil:
		e.findWrittenInput(fmt.Sprintf("In %v, %s %s.", e.gear, e.touch(sim, trespass.Touch), e.address(trespass.Address)))
	case stray != nil:
		what := "shared or local memory"
		if stray.Global {
			what = e.address(stray.Address)
		}
		e.find(strayAccess, "a kernel goes out of bounds", fmt.Sprintf("In %v, %s %s: %v.", e.gear, e.touch(sim, stray.Touch), what, stray),
			"The iterator is rounded up to whole blocks, so the kernel has to test its index. Check the element types, and Kernel.Shared.")
	case errors.Is(sim.err, meta.ErrArguments):
		e.find(failure, "a kernel cannot be launched", fmt.Sprintf("%v: %v.", e.gear, sim.err))
	case e.gear.body == nil:
		e.find(failure, "a kernel cannot be simulated", fmt.Sprintf("%v has only a GPU body: %v.", e.gear, sim.err),
			"Give it a CPU body, which then stands in, or use smaller data.")
	default:
		e.note("the GPU body of gear %q is not checked, and its CPU body stands in: %v", e.name, sim.err)
	}
}

func (e *execution) findConflict(sim *simulation, c *ptxvm.ConflictError) {
	what := fmt.Sprintf("byte %d of the block's shared memory", c.Address)
	if c.Second.Global {
		what = e.address(c.Address)
	}
	detail := fmt.Sprintf("In %v, %s %s,\nand %s it.", e.gear, e.touch(sim, c.First), what, e.touch(sim, c.Second))
	both := c.First.Writes && c.Second.Writes
	switch {
	case c.First.Block != c.Second.Block || both && !e.generated() && c.Second.Global:
		title := "one index reads an element that another writes"
		if both {
			title = "two indices write one element"
		}
		e.find(conflict, title, detail, "Indices, blocks and threads are unordered. Give each its own element, write to a second array, or use an atomic.")
	case e.generated():
		e.find(conflict, "a barrier is missing", detail, "The threads of a phase are unordered. End the Threads loop between the two and start another, or use an atomic.")
	default:
		e.find(conflict, "a barrier is missing", detail, "Put __syncthreads() between the two, or use an atomic.")
	}
}

// touch says who makes an access, and where.
func (e *execution) touch(sim *simulation, t ptxvm.Touch) string {
	who := fmt.Sprintf("thread %s of block %s", coordinates(t.Thread, sim.block), coordinates(t.Block, sim.grid))
	if e.generated() && !e.kernel.IndexIsBlock {
		who = "index " + coordinates(t.Block, sim.grid)
	}
	if n, ok := ptx.ParseNote(t.Place); ok && e.generated() {
		t.Place = e.kernel.Generated.Where(n.File, n.Decl, n.Line)
	}
	verb := "reads"
	if t.Atomic {
		verb = "atomically updates"
	} else if t.Writes {
		verb = "writes"
	}
	return fmt.Sprintf("%s (%s) %s", who, t.Place, verb)
}

// address names the element that a kernel finds there.
func (e *execution) address(address uint64) string {
	buffer, offset := ptxvm.Locate(address)
	if buffer < 0 || buffer >= len(e.data) {
		return "memory of no data gear"
	}
	m, parameter := e.data[buffer].Meta, ""
	if e.generated() {
		for _, f := range e.kernel.Generated.Data {
			if e.c.Args()[f.Arg].Meta == m {
				parameter = f.Name + ", "
			}
		}
	}
	size := max(int(m.Elem().Size()), 1)
	if offset < 0 || offset >= m.Bytes() {
		return fmt.Sprintf("element %d of %s%v", (offset-(offset%size+size)%size)/size, parameter, m)
	}
	return fmt.Sprintf("%s of %s%v", elementAt(m, offset/size), parameter, m)
}

// compareBodies comes after a CPU body has run. Atomics may give other results in another
// order, so then only the program's result can tell.
func (e *execution) compareBodies() {
	const title = "a CPU body disagrees with its GPU body"
	switch {
	case e.launch == nil || e.launch.atomics:
		return
	case e.launch.fault != nil:
		e.find(disagreement, title, fmt.Sprintf("%v succeeds on the CPU, but on the GPU: %v.", e.gear, e.launch.fault))
		return
	}
	for i, d := range e.data {
		if !d.Mode.Writes() {
			continue
		}
		if diff := deep.Diff(deep.Of(d.after), deep.Of(e.launch.outputs[i]), e.tolerance); diff != nil {
			advice := "The runtime may run either, so they have to compute the same." + roundingAdvice(diff)
			if e.generated() {
				advice = "gearsc has made both from one function, so this is a fault in gogears. Please report it."
			}
			e.find(disagreement, title, fmt.Sprintf("From the same inputs, %v sets %s of %v to %s on the CPU, and to %s with %v.",
				e.gear, element(d.Meta, diff.Path), d.Meta, diff.A, diff.B, e.kernel), advice)
		}
	}
}
