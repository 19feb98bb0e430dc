package context

import (
	"slices"
	"unsafe"
)

// A Plan is what inference found among the gears of a [Tape]. It names no data
// gear, so it serves every tape whose gears share data in the same pattern.
//
// Within a leg, all that follows the first write of a data gear has its edges here.
// The accesses up to that write depend on what came before the leg, and go to the
// linker like any others.
type Plan struct {
	steps []step
	uses  []use // by access
	slots int   // distinct data gears
	plain bool
}

// Plain reports whether there is a plan, and no gear of it has a kernel or an iterator.
func (p *Plan) Plain() bool { return p != nil && p.plain }

// A step is the plan for one gear.
type step struct {
	edges  []plannedEdge
	uses   []use
	number int32
	last   bool
}

type plannedEdge struct {
	back   int32 // the predecessor is so many records earlier
	access int32
}

// A use is the plan for one access.
type use struct {
	slot   int32 // data gears are numbered in the order of their first use
	writes bool
	ends   bool // it is a release
	// planned says that all its edges are known. Unless it is also final, one of
	// the last in its leg, nothing after the leg needs to hear of it.
	planned, final bool
}

// A trail is the accesses to a data gear in one leg, from its last write on.
type trail struct {
	writes int
	steps  []int32
	uses   []*use
}

func (tr *trail) end() {
	for _, u := range tr.uses {
		u.final = true
	}
	*tr = trail{}
}

func newPlan(t *Tape) *Plan {
	p := &Plan{steps: make([]step, len(t.records)), uses: make([]use, len(t.accesses))}
	slots := map[*Meta]int32{}
	var trails []trail // by slot
	edges := make([]plannedEdge, 0, len(t.accesses))
	for i, rec := range t.records {
		s, first := &p.steps[i], len(edges)
		s.uses, s.number, s.last = p.uses[rec.from:rec.to], int32(i), i == len(t.records)-1
		for j, a := range t.accesses[rec.from:rec.to] {
			slot, known := slots[a.Meta]
			if !known {
				slot = int32(len(slots))
				slots[a.Meta], trails = slot, append(trails, trail{})
			}
			s.uses[j] = use{slot: slot, writes: a.Mode.Writes(), ends: t.releases(i)}
			edges = trails[slot].add(edges, s.number, int32(j), &s.uses[j])
		}
		s.edges = edges[first:len(edges):len(edges)]
		if (i+1)%legLength == 0 || s.last {
			for _, u := range p.uses[t.records[i-i%legLength].from:rec.to] {
				trails[u.slot].end()
			}
		}
	}
	p.slots = len(slots)
	p.plain = !slices.ContainsFunc(t.specials, func(s *special) bool { return s != nil && (s.code.Kernel != nil || s.code.Iterated) })
	return p
}

func (t *Tape) releases(i int) bool { return t.special(i) != nil && t.specials[i].release }

// add appends the edges of an access.
func (tr *trail) add(edges []plannedEdge, step, access int32, u *use) []plannedEdge {
	// If the data gear was empty, earlier readers run between the first two writes.
	if u.planned = tr.writes > 1 || tr.writes == 1 && !u.writes; tr.writes > 0 {
		earlier := tr.steps[:1]
		if u.writes {
			earlier = tr.steps
		}
		for _, from := range earlier {
			edges = append(edges, plannedEdge{step - from, access})
		}
	}
	if u.writes {
		*tr = trail{tr.writes + 1, tr.steps[:0], tr.uses[:0]}
	}
	tr.steps, tr.uses = append(tr.steps, step), append(tr.uses, u)
	if u.ends {
		tr.end() // only gears can be found by their number
	}
	return edges
}

// fits reports whether the tape has the pattern that p was made for.
func (p *Plan) fits(t *Tape) bool {
	if len(t.records) != len(p.steps) || len(t.accesses) != len(p.uses) {
		return false
	}
	data := make([]uintptr, 0, p.slots)
	for i, rec := range t.records {
		uses := p.steps[i].uses
		if len(uses) != int(rec.to-rec.from) {
			return false
		}
		for j, a := range t.accesses[rec.from:rec.to] {
			u, m := uses[j], uintptr(unsafe.Pointer(a.Meta))
			if int(u.slot) == len(data) {
				data = append(data, m)
			}
			if data[u.slot] != m || u.writes != a.Mode.Writes() || u.ends != t.releases(i) {
				return false
			}
		}
	}
	slices.Sort(data)
	return len(slices.Compact(data)) == p.slots
}

// follow gives c the edges that its step has, and those that it has not.
func (l *linker) follow(c *Context, gears *recent) {
	for _, e := range c.step.edges {
		l.after(c, gears.find(c.id-uint64(e.back)), c.accesses[e.access])
	}
	for i, u := range c.step.uses {
		switch a := c.accesses[i]; {
		case !u.planned:
			l.access(c, a, a.Meta.outerOrder())
		case u.final:
			a.Meta.outerOrder().note(c, a.Mode)
		}
	}
}

// Replayed returns the gear's place in a recorded stretch, if it is part of one.
func (c *Context) Replayed() (number int, last, ok bool) {
	if c.step == nil {
		return 0, false, false
	}
	return int(c.step.number), c.step.last, true
}
