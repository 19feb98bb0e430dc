package ir

import "slices"

// Builder appends instructions to a kernel. It folds constants, shares equal
// values, and drops the checks that what it has seen proves needless, so
// copying a kernel through a Builder is the main optimisation.
type Builder struct {
	*Kernel
	frames []*frame
	labels []*Label
	dead   bool

	// What holds at the current position, each with the log that undoes it.
	values     map[key]*Value
	remembered []remembered
	narrowed   map[*Value]Known
	narrowings []narrowing
	facts      []Linear // each is at least zero

	// writes lists every store so far, whatever its scope. A Barrier may have
	// changed anything.
	writes []*Value
}

// frame is an open list.
type frame struct {
	list  []*Value
	start position // in the enclosing list
}

// position is a place in an open list, and what held there.
type position struct {
	index, lastID                 int
	remembered, narrowings, facts int
}

type key struct {
	op     Op
	t      Type
	args   [3]*Value
	imm    int64
	buffer *Buffer
}

type remembered struct {
	key      key
	previous *Value
}

type narrowing struct {
	value    *Value
	previous Known
	had      bool
}

// NewBuilder starts a new body for k.
func NewBuilder(k *Kernel) *Builder {
	return &Builder{Kernel: k, frames: []*frame{{}}, values: map[key]*Value{}, narrowed: map[*Value]Known{}}
}

// Finish returns a kernel like the builder's, with the body that was built.
func (b *Builder) Finish() *Kernel {
	k := *b.Kernel
	k.Body = b.frames[0].list
	return &k
}

// Dead reports whether control cannot reach the current position. Instructions
// built there are dropped.
func (b *Builder) Dead() bool { return b.dead }

// Int returns an i64 constant.
func (b *Builder) Int(x int64) *Value { return b.Const(I64, x) }

func (b *Builder) top() *frame { return b.frames[len(b.frames)-1] }

func (b *Builder) emit(v Value) *Value { return b.place(b.NewValue(v)) }

func (b *Builder) place(v *Value) *Value {
	if !b.dead {
		b.top().list = append(b.top().list, v)
		b.dead = v.Op.Terminates()
	}
	return v
}

func (b *Builder) here() position {
	return position{len(b.top().list), b.lastID, len(b.remembered), len(b.narrowings), len(b.facts)}
}

// forget drops what was learnt after p.
func (b *Builder) forget(p position) {
	for _, r := range slices.Backward(b.remembered[p.remembered:]) {
		if r.previous == nil {
			delete(b.values, r.key)
		} else {
			b.values[r.key] = r.previous
		}
	}
	for _, n := range slices.Backward(b.narrowings[p.narrowings:]) {
		if n.had {
			b.narrowed[n.value] = n.previous
		} else {
			delete(b.narrowed, n.value)
		}
	}
	b.remembered, b.narrowings, b.facts = b.remembered[:p.remembered], b.narrowings[:p.narrowings], b.facts[:p.facts]
}

func (b *Builder) remember(k key, v *Value) {
	b.remembered = append(b.remembered, remembered{k, b.values[k]})
	b.values[k] = v
}

// intern returns the visible value for a pure operation, or a new one.
func (b *Builder) intern(op Op, t Type, args ...*Value) *Value {
	k := key{op: op, t: t}
	copy(k.args[:], args)
	if v := b.values[k]; v != nil {
		return v
	}
	known := Any(t)
	switch {
	case !t.Integer():
	case op == Select:
		known = b.knownIf(args[1], args[0], true).Join(b.knownIf(args[2], args[0], false))
	case args[0].Type.Integer():
		known = Infer(op, t, b.Known(args[0]), b.Known(args[len(args)-1]))
	}
	v := b.emit(Value{Op: op, Type: t, Args: slices.Clone(args), Known: known})
	b.remember(k, v)
	if t == I64 && (op == Min || op == Max) {
		for _, arg := range args {
			b.facts = append(b.facts, Linear{}.plus(b.slack(v, arg, 0), 2*truth(op == Min)-1, I64))
		}
	}
	return v
}

func (b *Builder) knownIf(v, c *Value, holds bool) Known {
	defer b.forget(b.here())
	b.Assume(c, holds)
	return b.Known(v)
}

// Check fails at site, reporting the i64 values x and y, unless c holds.
func (b *Builder) Check(c *Value, site *Site, x, y *Value) {
	switch holds, known := b.Constant(c); {
	case !known:
		b.emit(Value{Op: Check, Args: []*Value{c, x, y}, Site: site})
		b.Assume(c, true)
	case holds == 0:
		b.Fail(site, x, y)
	}
}

// Fail fails at site, reporting the i64 values x and y.
func (b *Builder) Fail(site *Site, x, y *Value) {
	b.emit(Value{Op: Fail, Args: []*Value{x, y}, Site: site})
}

// Checkpoint is a state that a Builder can return to.
type Checkpoint struct {
	at     position
	labels int
}

// Checkpoint returns the current state, which must be reachable.
func (b *Builder) Checkpoint() Checkpoint { return Checkpoint{b.here(), len(b.labels)} }

// Rollback discards all that was built since c, in the list that is open again.
func (b *Builder) Rollback(c Checkpoint) {
	b.top().list, b.labels, b.dead = b.top().list[:c.at.index], b.labels[:c.labels], false
	b.forget(c.at)
	for _, l := range b.labels {
		l.jumps = slices.DeleteFunc(l.jumps, func(j *Value) bool { return j.ID > c.at.lastID })
	}
}

// Size estimates the instructions built since c.
func (b *Builder) Size(c Checkpoint) int {
	n := 0
	for range All(b.top().list[c.at.index:]) {
		n++
	}
	return n
}
