package ir

import "slices"

// Label is the end of a stretch of code, which Jump can leave early. It becomes
// a Block only if it has to, and then from the first instruction that leaves it.
type Label struct {
	depth int
	start position
	jumps []*Value
}

// Jumps is the number of jumps to the label so far.
func (l *Label) Jumps() int { return len(l.jumps) }

// Open starts a stretch of code. Labels close in the reverse order.
func (b *Builder) Open() *Label {
	l := &Label{depth: len(b.frames)}
	b.labels = append(b.labels, l)
	return l
}

// Jump leaves the stretch of l. The position must be reachable.
func (b *Builder) Jump(l *Label) {
	if len(l.jumps) == 0 {
		l.start = b.here()
		if len(b.frames) > l.depth {
			l.start = b.frames[l.depth].start
		}
	}
	l.jumps = append(l.jumps, b.emit(Value{Op: Jump}))
}

// Straight reports whether the only jump to l is the last thing built, so that
// closing it leaves every value visible.
func (b *Builder) Straight(l *Label) bool {
	list := b.top().list
	return len(l.jumps) == 1 && list[len(list)-1] == l.jumps[0]
}

// Close ends the stretch of l, which must not be reachable except by jumps.
// Each column holds one value for each jump, and Close returns their merger.
func (b *Builder) Close(l *Label, columns [][]*Value) []*Value {
	b.labels = b.labels[:len(b.labels)-1]
	if len(l.jumps) == 0 {
		return nil
	}
	for j, jump := range l.jumps {
		for _, column := range columns {
			jump.Args = append(jump.Args, column[j])
		}
	}
	f := b.top()
	b.dead = false
	if b.Straight(l) {
		f.list = f.list[:len(f.list)-1]
		return l.jumps[0].Args
	}
	body := slices.Clone(f.list[l.start.index:])
	f.list = f.list[:l.start.index]
	b.forget(l.start)
	for _, outer := range b.labels {
		if outer.depth == l.depth && outer.start.index > l.start.index {
			outer.start = l.start
		}
	}
	if speculationCost(body, l) <= maxSpeculation {
		return NewCopier(b).flatten(body)
	}
	return b.block(l, body, columns)
}

func (b *Builder) block(l *Label, body []*Value, columns [][]*Value) []*Value {
	block := b.emit(Value{Op: Block, Body: body})
	for _, jump := range l.jumps {
		jump.Target, jump.Args = block, nil
	}
	merged := make([]*Value, len(columns))
	for c, column := range columns {
		merged[c] = column[0]
		known, same := column[0].Known, column[0].ID <= l.start.lastID
		for _, v := range column {
			known, same = known.Join(v.Known), same && v == column[0]
		}
		if same {
			continue
		}
		merged[c] = b.NewValue(Value{Op: Result, Type: column[0].Type, Known: known})
		block.Results = append(block.Results, merged[c])
		for j, jump := range l.jumps {
			jump.Args = append(jump.Args, column[j])
		}
	}
	return merged
}

// maxSpeculation is how much arithmetic is worth doing in vain to save a branch.
const maxSpeculation = 24

// speculationCost is past maxSpeculation if the list cannot become selects.
func speculationCost(list []*Value, l *Label) int {
	cost := 0
	for v := range All(list) {
		divides := v.Op == Div || v.Op == Rem
		switch {
		case v.Op == If, v.Op == Jump && slices.Contains(l.jumps, v):
		case !v.Op.Pure(), v.Op == Sqrt, divides && (v.Type.Float() || v.Args[1].Op != Const):
			return maxSpeculation + 1
		default:
			cost++
		}
	}
	return cost
}

// nest builds a nested list.
func (b *Builder) nest(build func()) []*Value {
	f := &frame{start: b.here()}
	b.frames = append(b.frames, f)
	build()
	b.frames, b.dead = b.frames[:len(b.frames)-1], false
	b.forget(f.start)
	return f.list
}

// If builds code that runs when c holds, and that must end in a terminator.
func (b *Builder) If(c *Value, build func()) {
	switch holds, known := b.Constant(c); {
	case b.dead:
	case !known:
		body := b.nest(func() {
			b.Assume(c, true)
			build()
		})
		b.emit(Value{Op: If, Args: []*Value{c}, Body: body})
		b.Assume(c, false)
	case holds != 0:
		build()
	}
}

// Loop builds a loop whose variables start as first. The caller vouches that
// known describes them on every trip. The body must end in a terminator.
func (b *Builder) Loop(first []*Value, known []Known, build func(loop *Value)) {
	if b.dead {
		return
	}
	var loop *Value
	body := b.nest(func() {
		loop = b.NewValue(Value{Op: Loop, Args: first})
		for i, v := range first {
			loop.Results = append(loop.Results, b.NewValue(Value{Op: Result, Type: v.Type, Known: known[i]}))
		}
		b.clobber()
		build(loop)
	})
	loop.Body = body
	b.place(loop)
}

// Repeat starts the next trip of a loop.
func (b *Builder) Repeat(loop *Value, next []*Value) {
	b.emit(Value{Op: Jump, Target: loop, Args: next})
}

// threadMark is the Imm of a phase's thread.
const threadMark = 1

// IsThread reports whether v is the thread of a phase.
func (v *Value) IsThread() bool { return v.Op == Result && v.Imm == threadMark }

// Phase builds code that each of n threads runs.
func (b *Builder) Phase(n int64, site *Site, build func(thread *Value)) {
	if b.dead {
		return
	}
	var thread *Value
	body := b.nest(func() {
		thread = b.NewValue(Value{Op: Result, Type: I64, Imm: threadMark, Known: Between(0, n-1)})
		b.clobber()
		build(thread)
	})
	b.clobber()
	b.emit(Value{Op: Phase, Imm: n, Site: site, Results: []*Value{thread}, Body: body})
}
