package lower

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// region is code with several ways out, at whose end the cells are merged.
type region struct {
	label          *ir.Label
	thread         *ir.Value
	born           int
	trail, objects int
	cells          []*cell // older than the region, and assigned in it
	seen           map[*cell]bool
	exits          [][]leaf // the values of a prefix of cells, for each jump
}

func (l *lowerer) open() *region {
	return &region{label: l.Open(), thread: l.thread, born: l.births, trail: len(l.trail), objects: len(l.objects)}
}

// region runs build, which may leave early by exit.
func (l *lowerer) region(build func(*region)) {
	r := l.open()
	l.guard(func() { build(r) })
	l.close(r)
}

func (l *lowerer) exit(r *region) {
	if l.Dead() {
		return
	}
	if r.thread != l.thread {
		l.refuse("threads cannot leave a phase together; use continue to end this thread's part")
	}
	for _, change := range l.trail[r.trail:] {
		if c := change.cell; c.born <= r.born && !r.seen[c] {
			if r.seen == nil {
				r.seen = map[*cell]bool{}
			}
			r.seen[c], r.cells = true, append(r.cells, c)
		}
	}
	values := make([]leaf, len(r.cells))
	for i, c := range r.cells {
		values[i] = c.leaf
	}
	r.exits = append(r.exits[:r.label.Jumps()], values) // a rollback may have dropped jumps
	l.Jump(r.label)
}

func (l *lowerer) close(r *region) {
	if r.label.Jumps() == 0 && !l.Dead() {
		l.Jump(r.label)
	}
	l.exit(r)
	if r.label.Jumps() == 0 || l.Straight(r.label) {
		l.Close(r.label, nil)
		l.proceed()
		return
	}
	l.undo(r.trail)
	for _, o := range l.objects[r.objects:] {
		o.gone = true
	}
	l.objects = l.objects[:r.objects]
	l.merge(r)
}

func (l *lowerer) merge(r *region) {
	var merged []*cell
	var columns [][]*ir.Value
	for i, c := range r.cells {
		leaves := slices.Repeat([]leaf{c.leaf}, r.label.Jumps())
		for j := range leaves {
			if i < len(r.exits[j]) {
				leaves[j] = r.exits[j][i]
			}
		}
		switch {
		case c.v != nil:
			merged, columns = append(merged, c), append(columns, value(leaves).numbers())
		case len(slices.Compact(leaves)) == 1:
			l.set(c, leaves[0])
		default:
			l.set(c, leaf{mixed: true})
		}
	}
	for i, v := range l.Close(r.label, columns) {
		l.set(merged[i], leaf{v: v})
	}
}

func (v value) numbers() []*ir.Value {
	numbers := make([]*ir.Value, len(v))
	for i := range v {
		numbers[i] = v[i].v
	}
	return numbers
}

// branch runs build if c holds, and then leaves r.
func (l *lowerer) branch(c *ir.Value, r *region, build func()) {
	trail := len(l.trail)
	l.If(c, func() {
		l.guard(build)
		l.exit(r)
	})
	l.proceed()
	l.undo(trail)
}

// shortCircuit returns stop if x equals it, and otherwise evaluates y.
func (l *lowerer) shortCircuit(x *ir.Value, stop bool, y func() *ir.Value) *ir.Value {
	decided, result := l.Not(x), l.hidden(l.Const(ir.Bool, 0))
	if stop {
		decided, result.v = x, l.Const(ir.Bool, 1)
	}
	l.region(func(r *region) {
		l.branch(l.Not(decided), r, func() { l.set(result, leaf{v: y()}) })
	})
	return result.v
}
