package cases

import (
	"math"

	"github.com/gogears/gogears/bench/internal/harness"
)

// A task updates cell out from the cells in. Runtimes that infer dependencies are told the
// cells; the others are told after, the tasks that it must follow. A graph is a table of
// tasks in spawn order, and is every side's input: peers/tasks.h has the same layout.
type task struct {
	out    int32
	ins    int32
	in     [3]int32
	afters int32
	after  [3]int32
	spins  int32 // further mixes, which make the task longer
}

func (t *task) reads(cell int) {
	t.in[t.ins] = int32(cell)
	t.ins++
}

func (t *task) follows(id int) {
	if id >= 0 {
		t.after[t.afters] = int32(id)
		t.afters++
	}
}

// A shape gives task id of a graph of n tasks.
type shape func(id, n int) task

func chain(id, _ int) task { return inTurn(id, 1) }

func independent(id, _ int) task { return inTurn(id, 1024) }

func inTurn(id, cells int) task {
	t := task{out: int32(id % cells)}
	t.follows(id - cells)
	return t
}

// wavefront fills a square, each cell from those above it and to its left.
func wavefront(id, n int) task {
	side := int(math.Ceil(math.Sqrt(float64(n))))
	t := task{out: int32(id)}
	if id >= side {
		t.reads(id - side)
		t.follows(id - side)
	}
	if id%side > 0 {
		t.reads(id - 1)
		t.follows(id - 1)
	}
	return t
}

// stencil steps between two rows, each cell from the three nearest in the other row. The
// tasks that wrote those three are also the ones that read the cell's old value.
func stencil(id, _ int) task {
	const width = 64
	step, x := id/width, id%width
	t := task{out: int32(step%2*width + x)}
	for near := max(x-1, 0); near <= min(x+1, width-1); near++ {
		t.reads((step+1)%2*width + near)
		t.follows((step-1)*width + near)
	}
	return t
}

// mix is a task's work: once for each input, then once with its own number. It does not
// commute, so a task that is lost, repeated or out of order changes the result.
func mix(value, with uint64) uint64 { return value*0x9e3779b97f4a7c15 + with }

// finish is the end of a task's work, once it has mixed in its inputs.
func (t *task) finish(value uint64, id int) uint64 {
	for range t.spins {
		value = mix(value, 1)
	}
	return mix(value, uint64(id))
}

func countCells(tasks []task) int {
	var last int32
	for _, t := range tasks {
		last = max(last, t.out, t.in[0], t.in[1], t.in[2])
	}
	return int(last) + 1
}

// cells are a graph's values in plain memory, laid out as in peers/tasks.h.
type cells struct {
	values []uint64
	stride int32
}

// newCells starts each cell at its own number.
func newCells(tasks []task) cells {
	count, stride := countCells(tasks), 1
	if count <= 4096 {
		stride = 8
	}
	values := make([]uint64, count*stride)
	for i := range count {
		values[i*stride] = uint64(i)
	}
	return cells{values, int32(stride)}
}

func (c cells) update(t *task, id int) {
	value := c.values[t.out*c.stride]
	for _, in := range t.in[:t.ins] {
		value = mix(value, c.values[in*c.stride])
	}
	c.values[t.out*c.stride] = t.finish(value, id)
}

func (c cells) packed() (values []uint64) {
	for i := 0; i < len(c.values); i += int(c.stride) {
		values = append(values, c.values[i])
	}
	return values
}

// problem wants what running the tasks one at a time gives.
func (s shape) problem(n, _ int) harness.Problem {
	tasks := make([]task, n)
	for id := range tasks {
		tasks[id] = s(id, n)
	}
	model := newCells(tasks)
	for id := range tasks {
		model.update(&tasks[id], id)
	}
	want := model.packed()
	return harness.Problem{
		Input: harness.Bytes(tasks),
		Check: exactly(len(want), func(i int) uint64 { return want[i] }),
	}
}
