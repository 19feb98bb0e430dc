package x86

import (
	"iter"
	"math/bits"
	"slices"
)

// prune drops the instructions that nothing reaches or needs.
func prune(list []instruction, regs int) []instruction {
	reached, reachable := map[*Label]bool{}, true
	list = slices.DeleteFunc(list, func(in instruction) bool {
		was := reachable || in.kind == mark && (reached[in.label] || in.label.number == 0)
		if reachable = was && in.kind != jump; was && in.kind >= jump {
			reached[in.label] = true
		}
		return !was
	})
	needed := newSet(regs)
	// Another round is needed only for what flows back round a loop.
	for changed := true; changed; {
		changed = false
		for _, in := range slices.Backward(list) {
			if in.kind != compute && in.kind != move || needed.has(in.result) {
				for _, arg := range in.args {
					changed = changed || !needed.has(arg)
					needed.add(arg)
				}
			}
		}
	}
	return slices.DeleteFunc(list, func(in instruction) bool {
		return (in.kind == compute || in.kind == move) && !needed.has(in.result)
	})
}

// set is a set of virtual registers.
type set []uint64

func newSet(regs int) set     { return make(set, regs/64+1) }
func (s set) has(r *Reg) bool { return s[r.id/64]>>(r.id%64)&1 != 0 }
func (s set) add(r *Reg)      { s[r.id/64] |= 1 << (r.id % 64) }
func (s set) remove(r *Reg)   { s[r.id/64] &^= 1 << (r.id % 64) }

func (s set) all(regs []*Reg) iter.Seq[*Reg] {
	return func(yield func(*Reg) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(regs[64*i+bits.TrailingZeros64(word)]) {
					return
				}
			}
		}
	}
}

// life is when a virtual register matters, in positions of the list.
type life struct {
	uses   []int // outside cold code
	writes []int
	last   int  // after which it is never live
	next   *Reg // a variable that it is moved to
}

// step is what is live around one instruction.
type step struct {
	dying    uint // the arguments that are not live afterwards
	unused   bool // its result
	after    set  // of a branch: what is live if it is not taken
	pressure [classes]int
}

// liveness is the lives of the registers of a list. Each Label holds its own part.
type liveness struct {
	list  []instruction
	regs  []*Reg
	lives []life
	steps []step
}

func analyse(list []instruction, regs []*Reg) *liveness {
	l := &liveness{list, regs, make([]life, len(regs)), make([]step, len(list))}
	for _, in := range list {
		if in.kind == mark {
			in.label.end = 0
		}
	}
	for at, in := range list {
		for _, arg := range in.args {
			if l.lives[arg.id].last = at; !in.cold || in.kind == branch && in.label.rare {
				l.lives[arg.id].uses = append(l.lives[arg.id].uses, at)
			}
		}
		if in.result != nil {
			l.lives[in.result.id].writes, l.lives[in.result.id].last = append(l.lives[in.result.id].writes, at), at
		}
		switch in.kind {
		case move:
			l.lives[in.args[0].id].next = in.result
		case mark:
			in.label.start, in.label.live = at, newSet(len(regs))
		case jump, branch:
			in.label.end = at
		}
	}
	for changed := true; changed; {
		changed = l.flow()
	}
	l.extend()
	return l
}

// flow goes backward over the list once, and reports whether it learnt of more
// that is live at the start of a loop.
func (l *liveness) flow() (changed bool) {
	live := newSet(len(l.regs))
	for at, in := range slices.Backward(l.list) {
		s := &l.steps[at]
		switch in.kind {
		case mark:
			changed = changed || in.label.loop && !slices.Equal(live, in.label.live)
			copy(in.label.live, live)
		case jump:
			copy(live, in.label.live)
		case branch:
			s.after = append(s.after[:0], live...)
			for i, word := range in.label.live {
				live[i] |= word
			}
		}
		if in.result != nil {
			s.unused = !live.has(in.result)
			live.remove(in.result)
		}
		s.dying = 0
		for i, arg := range in.args {
			if !live.has(arg) {
				s.dying |= 1 << i
			}
		}
		for _, arg := range in.args {
			live.add(arg)
		}
	}
	return changed
}

// extend stretches lives to the ends of loops, and counts the registers without
// a home that are live after each instruction.
func (l *liveness) extend() {
	var count [classes]int
	recount := func(live set, until int) {
		count = [classes]int{}
		for r := range live.all(l.regs) {
			if r.home == "" {
				count[r.Class]++
				l.lives[r.id].last = max(l.lives[r.id].last, until)
			}
		}
	}
	for at, in := range l.list {
		switch s := &l.steps[at]; in.kind {
		case mark:
			recount(in.label.live, max(at, in.label.end))
		case branch:
			recount(s.after, at)
		default:
			for i, arg := range in.args {
				if s.dying>>i&1 != 0 && arg.home == "" && slices.Index(in.args, arg) == i {
					count[arg.Class]--
				}
			}
			if in.result != nil && !s.unused {
				count[in.result.Class]++
			}
		}
		l.steps[at].pressure = count
	}
}

// between counts the positions from first to last.
func between(positions []int, first, last int) int {
	lo, _ := slices.BinarySearch(positions, first)
	hi, _ := slices.BinarySearch(positions, last+1)
	return hi - lo
}

// distance estimates the instructions from a position inside some loops to the
// next use of r. Leaving a loop counts as far.
func (l *liveness) distance(r *Reg, at int, loops []*Label) int {
	const far = 1 << 20
	uses, exits := l.lives[r.id].uses, 0
	next, _ := slices.BinarySearch(uses, at+1)
	for _, loop := range slices.Backward(loops) {
		if next < len(uses) && uses[next] <= loop.end {
			break
		}
		if first, _ := slices.BinarySearch(uses, loop.start); first < next && loop.live.has(r) {
			return exits*far + loop.end - at + uses[first] - loop.start
		}
		exits++
	}
	if next == len(uses) {
		return (exits + 1) * far
	}
	return exits*far + uses[next] - at
}
