package x86

import (
	"cmp"
	"slices"
)

// stretch is the instructions, from first up to end, after which a register is live.
type stretch struct{ first, end int }

// stretches returns those of each register that a move names, in order.
func (l *liveness) stretches() map[*Reg][]stretch {
	moved, live := newSet(len(l.regs)), newSet(len(l.regs))
	for _, in := range l.list {
		if in.kind == move && in.args[0].home == "" {
			moved.add(in.result)
			moved.add(in.args[0])
		}
	}
	all := map[*Reg][]stretch{}
	become := func(r *Reg, alive bool, at int) {
		switch {
		case !moved.has(r) || alive == live.has(r):
		case alive:
			live.add(r)
			all[r] = append(all[r], stretch{at, len(l.list)})
		default:
			live.remove(r)
			all[r][len(all[r])-1].end = at
		}
	}
	reset := func(to set, at int) {
		changed := slices.Clone(live)
		for i := range changed {
			changed[i] ^= to[i] & moved[i]
		}
		for r := range changed.all(l.regs) {
			become(r, to.has(r), at)
		}
	}
	for at, in := range l.list {
		for i, arg := range in.args {
			become(arg, l.steps[at].dying>>i&1 == 0, at)
		}
		switch {
		case in.kind == mark:
			reset(in.label.live, at)
		case in.kind == branch:
			reset(l.steps[at].after, at)
		case in.result != nil: // even an unused result overwrites its register
			become(in.result, true, at)
			become(in.result, !l.steps[at].unused, at+1)
		}
	}
	return all
}

// union merges two registers' stretches, unless they overlap.
func union(x, y []stretch) (both []stretch, apart bool) {
	both = slices.Concat(x, y)
	slices.SortFunc(both, func(a, b stretch) int { return cmp.Or(a.first-b.first, a.end-b.end) })
	for i := 1; i < len(both); i++ {
		if both[i].first < both[i-1].end {
			return nil, false
		}
	}
	return both, true
}

// coalesce makes one register of the two in a move, wherever they are never live
// together. That spares the move, and above all a copy from slot to slot.
func (l *liveness) coalesce() []instruction {
	stretches, merged := l.stretches(), map[*Reg]*Reg{}
	find := func(r *Reg) *Reg {
		for merged[r] != nil {
			r = merged[r]
		}
		return r
	}
	for _, in := range slices.Backward(l.list) {
		if in.kind != move || in.args[0].home != "" {
			continue
		}
		if to, from := find(in.result), find(in.args[0]); to != from {
			if both, apart := union(stretches[to], stretches[from]); apart {
				merged[from], stretches[to] = to, both
			}
		}
	}
	for i := range l.list {
		in := &l.list[i]
		in.result, in.args = find(in.result), slices.Clone(in.args)
		for j, arg := range in.args {
			in.args[j] = find(arg)
		}
	}
	return slices.DeleteFunc(l.list, func(in instruction) bool { return in.kind == move && in.result == in.args[0] })
}

// shortenJumps makes one branch of a branch over a jump, in place.
func shortenJumps(list []instruction) []instruction {
	short := list[:0]
	for at := 0; at < len(list); at++ {
		in := list[at]
		if in.kind == branch && at+2 < len(list) && list[at+1].kind == jump && list[at+2].kind == mark && list[at+2].label == in.label {
			in.cold = list[at+2].cold
			in.label.rare, in.label, in.code = false, list[at+1].label, opposites[in.code]
			at++
		}
		short = append(short, in)
	}
	return short
}
