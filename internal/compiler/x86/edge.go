package x86

import (
	"cmp"
	"slices"
)

// arrive prints the moves that put the registers as a label has them. The first
// way to a label settles that.
func (a *allocator) arrive(l *Label) {
	from := a.registers
	if from.keep(l.live); l.entry == nil {
		l.entry = &from
		a.noteHomes(l)
		return
	}
	for class := range classes {
		for p, r := range from.holds[class] {
			if r == nil || !from.isDirty(class, p) {
				continue
			}
			if q := l.entry.find(r); q < 0 || !l.entry.isDirty(class, q) {
				a.store(r, p)
				from.put(r, p, false)
			}
		}
		a.shuffle(class, &from, l.entry)
	}
}

func (a *allocator) noteHomes(l *Label) {
	for class := range classes {
		for p, r := range l.entry.holds[class] {
			if r != nil && len(a.lives[r.id].writes) > 1 {
				a.homing[r] = p
			}
		}
	}
}

// shuffle moves each value once its new register is vacant.
func (a *allocator) shuffle(class Class, from, to *registers) {
	for p, r := range from.holds[class] {
		if r != nil && to.find(r) < 0 {
			from.free(class, p)
		}
	}
	for {
		moved, blocked := false, -1
		for q, r := range to.holds[class] {
			if r == nil {
				continue
			}
			switch p := from.find(r); {
			case p < 0 || p == q:
			case from.holds[class][q] != nil:
				blocked = p
			default:
				a.relocate(from, r, q)
				moved = true
			}
		}
		if !moved && blocked < 0 {
			break
		}
		if !moved {
			a.breakCycle(from, class, blocked)
		}
	}
	for q, r := range to.holds[class] {
		if r != nil && from.holds[class][q] != r {
			a.load(r, q)
		}
	}
}

func (a *allocator) relocate(s *registers, r *Reg, to int) {
	p := s.find(r)
	a.copy(r.Class, p, to)
	s.put(r, to, s.isDirty(r.Class, p))
	s.free(r.Class, p)
}

// breakCycle vacates register p, into another or into memory.
func (a *allocator) breakCycle(s *registers, class Class, p int) {
	r := s.holds[class][p]
	if spare := slices.Index(s.holds[class][:a.count(class)], nil); spare >= 0 {
		a.relocate(s, r, spare)
		return
	}
	if s.isDirty(class, p) {
		a.store(r, p)
	}
	s.free(class, p)
}

func (a *allocator) jump(l *Label) {
	a.arrive(l)
	if next := a.at + 1; next == len(a.list) || a.list[next].label != l || a.list[next].kind != mark || l.rare {
		a.goTo("MP", l)
	}
}

func (a *allocator) branch(in *instruction) {
	l := in.label
	switch moves := a.capture(func() { a.arrive(l) }); {
	case l.rare: // this is the only jump to it
		a.divert(opposites[in.code])
	case moves == "":
		a.goTo(in.code, l)
	default:
		a.divert(in.code)
		a.write(moves)
		a.goTo("MP", l)
		a.resume()
	}
	a.keep(a.steps[a.at].after)
}

func (a *allocator) mark(l *Label) {
	if l.loop && l.end > l.start {
		a.keep(l.live)
		for class := range classes {
			a.enter(l, class)
		}
		a.loops = append(a.loops, l)
	}
	if a.at == 0 || a.list[a.at-1].kind != jump {
		if a.arrive(l); l.rare {
			a.goTo("MP", l)
		}
	}
	if l.rare {
		a.resume()
	}
	if l.entry != nil { // only the function's end may be out of reach
		a.registers = *l.entry
	}
	a.place(l)
}

// enter chooses what stays in registers throughout a loop: its variables, and
// then the values that it uses most, as far as its own work leaves room.
func (a *allocator) enter(loop *Label, class Class) {
	var variables, invariants []*Reg
	need := 0
	for at := loop.start; at <= loop.end; at++ {
		if !a.list[at].cold {
			need = max(need, a.steps[at].pressure[class])
		}
	}
	uses := func(r *Reg) int { return between(a.lives[r.id].uses, loop.start, loop.end) }
	for r := range loop.live.all(a.regs) {
		switch {
		case r.Class != class:
		case between(a.lives[r.id].writes, loop.start, loop.end) > 0:
			variables = append(variables, r)
		case r.home == "":
			need--
			invariants = append(invariants, r)
		case uses(r) > 0 && (class == Vector || !r.constant):
			invariants = append(invariants, r)
		}
	}
	slices.SortStableFunc(invariants, func(x, y *Reg) int { return cmp.Compare(uses(y), uses(x)) })
	room := a.count(class) - max(need, len(variables)) - 1
	tight := len(invariants) > room
	kept := slices.Concat(variables[:min(len(variables), a.count(class))], invariants[:max(0, min(room, len(invariants)))])
	for p, r := range a.holds[class] {
		if r != nil && (tight && !slices.Contains(variables, r) || !slices.Contains(kept, r)) {
			a.clean(class, p)
		}
		if !slices.Contains(kept, r) {
			a.free(class, p)
		}
	}
	inner := slices.ContainsFunc(a.list[loop.start+1:loop.end], func(in instruction) bool { return in.kind == mark && in.label.loop })
	for _, r := range kept {
		if a.find(r) < 0 && uses(r) > 0 && !inner {
			a.fetch(r)
		}
		if p := a.find(r); p >= 0 && slices.Contains(variables, r) {
			a.put(r, p, true)
		}
	}
}
