package ptxvm

import (
	"fmt"
	"slices"
)

const warpSize = 32

// A shuffle gives the lane that a lane reads, and whether that is in range. A segment of
// the warp starts at first, and bound is its other limit.
type shuffle func(lane, by, first, bound, segments int) (from int, ok bool)

var shuffles = map[string]shuffle{
	"up":   func(lane, by, _, bound, _ int) (int, bool) { return lane - by, lane-by >= bound },
	"down": func(lane, by, _, bound, _ int) (int, bool) { return lane + by, lane+by <= bound },
	"bfly": func(lane, by, _, bound, _ int) (int, bool) { return lane ^ by, lane^by <= bound },
	"idx": func(_, by, first, bound, segments int) (int, bool) {
		return first | by&^segments, first|by&^segments <= bound
	},
}

// meet lets go the lanes of one warp that have all come to an instruction. Every thread
// that has not ended is among those given.
func (m *machine) meet(meeting, atBarrier []*thread) (released, rest []*thread, err error) {
	for _, t := range meeting {
		in := &m.code[t.next-1]
		mask := t.registers[in.operands[len(in.operands)-1]]
		named := func(u *thread) bool {
			return u.number/warpSize == t.number/warpSize && mask>>(u.number%warpSize)&1 != 0
		}
		alike := func(u *thread) bool { return u.next == t.next || in.shuffle == nil && m.code[u.next-1].shuffle == nil }
		if !named(t) || slices.ContainsFunc(atBarrier, named) || slices.ContainsFunc(meeting, func(u *thread) bool { return named(u) && !alike(u) }) {
			continue
		}
		for _, u := range meeting {
			if named(u) {
				released = append(released, u)
			} else {
				rest = append(rest, u)
			}
		}
		if in.shuffle != nil {
			in.exchange(released)
		} else {
			m.watch.passWarpBarrier(t.number / warpSize)
		}
		return released, rest, nil
	}
	t := meeting[0]
	return nil, nil, fmt.Errorf("%s: thread %d waits for lanes of its warp that never come", m.code[t.next-1].place, t.number)
}

func (in *instruction) exchange(lanes []*thread) {
	o, offered := in.operands, slices.Repeat([]uint64{rubbish}, warpSize)
	for _, t := range lanes {
		offered[t.number%warpSize] = t.registers[o[2]]
	}
	for _, t := range lanes {
		r, lane := t.registers, t.number%warpSize
		segments := int(r[o[4]] >> 8 & 31)
		from, ok := in.shuffle(lane, int(r[o[3]]&31), lane&segments, lane&segments|int(r[o[4]]&31)&^segments, segments)
		if !ok {
			from = lane
		}
		r[o[0]], r[o[1]] = offered[from], either(ok, 1, 0)
	}
}
