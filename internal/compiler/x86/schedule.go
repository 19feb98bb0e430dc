package x86

import "slices"

// schedule reorders, in place, the straight runs that have more vectors alive than
// registers. Source code takes a network of butterflies level by level, and so
// spills at each level. Depth first, it finishes one part while that is in registers.
func schedule(list []instruction, registers int) {
	lastUse := map[*Reg]int{}
	for at, in := range list {
		for _, r := range in.args {
			lastUse[r] = at
		}
	}
	for start := 0; start < len(list); {
		end := start
		for end < len(list) && list[end].kind < mark && list[end].cold == list[start].cold && !list[end].ordered {
			end++
		}
		if run := list[start:end]; len(run) > registers {
			outlives := func(r *Reg) bool { return lastUse[r] >= end }
			// The source's order may hide latency, so a few spills are no reason to leave it.
			if before := spillTraffic(run, registers, outlives); before > len(run)/worthwhile {
				if order := depthFirst(run); spillTraffic(order, registers, outlives) < before-len(run)/worthwhile {
					copy(run, order)
				}
			}
		}
		start = max(end, start+1)
	}
}

// worthwhile is how many instructions a new order may have for each access that it saves.
const worthwhile = 32

// depthFirst computes each value when it is first needed, and then at once whatever
// that makes possible.
func depthFirst(run []instruction) (order []instruction) {
	tasks := dependencies(run)
	neighbours := map[*Reg][]*task{}
	for _, t := range tasks {
		for _, r := range t.args {
			neighbours[r] = append(neighbours[r], t)
		}
	}
	var need func(t *task)
	follow := func(next []*task) {
		for _, t := range next {
			if !slices.ContainsFunc(t.after, func(before *task) bool { return !before.done }) {
				need(t)
			}
		}
	}
	need = func(t *task) {
		for i := 0; i < len(t.after) && !t.done; i++ {
			need(t.after[i])
		}
		if t.done {
			return
		}
		t.done, order = true, append(order, *t.instruction)
		for _, r := range t.args {
			// A value with many users stays alive whatever the order.
			if r.Class == Vector && len(neighbours[r]) <= fewUsers {
				follow(neighbours[r])
			}
		}
		if t.result != nil && t.result.Class == Vector {
			follow(t.users)
		}
	}
	for _, t := range tasks {
		if len(t.users) == 0 {
			need(t)
		}
	}
	return order
}

const fewUsers = 4

// spillTraffic counts the stores and loads that a run would take, if the vector
// whose next use is furthest away always gave up its register.
func spillTraffic(run []instruction, registers int, outlives func(*Reg) bool) (traffic int) {
	uses := map[*Reg][]int{}
	for at, in := range run {
		for _, r := range in.args {
			uses[r] = append(uses[r], at)
		}
	}
	next := func(r *Reg) int {
		if len(uses[r]) == 0 {
			return len(run)
		}
		return uses[r][0]
	}
	var held []*Reg
	dirty := map[*Reg]bool{}
	hold := func(r *Reg) bool {
		if r == nil || r.Class != Vector || slices.Contains(held, r) {
			return false
		}
		if len(held) == registers {
			victim := slices.MaxFunc(held, func(x, y *Reg) int { return next(x) - next(y) })
			if held = slices.DeleteFunc(held, func(r *Reg) bool { return r == victim }); dirty[victim] {
				traffic, dirty[victim] = traffic+1, false
			}
		}
		held = append(held, r)
		return true
	}
	for _, in := range run {
		for _, r := range in.args {
			if hold(r) && r.home == "" {
				traffic++
			}
		}
		for _, r := range in.args {
			uses[r] = uses[r][1:]
		}
		held = slices.DeleteFunc(held, func(r *Reg) bool { return len(uses[r]) == 0 && slices.Contains(in.args, r) && !outlives(r) })
		hold(in.result)
		dirty[in.result] = true
	}
	return traffic
}
