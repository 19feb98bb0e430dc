package context

// Precedence says, after the fact, what each gear had to follow. Most gears never get edges,
// and the linker's leave out what had already ended, so a trace works them out afresh.
//
// It is given uses in the order in which they took effect. For each element, a use follows
// the last write, and a write also follows the reads since then.
type Precedence struct {
	data  map[uint64]*usage
	found []*plot[int]
	spare []*plot[int] // nearly every use removes as many as it adds
}

// usage holds gears by the boxes for which they still count.
type usage struct{ writers, readers atlas[int] }

// Add appends the gears that a use follows, perhaps with repeats and the gear itself.
func (p *Precedence) Add(follows []int, gear int, data uint64, box Box, writes bool) []int {
	if box.empty() {
		return follows
	}
	if p.data == nil {
		p.data = map[uint64]*usage{}
	}
	u := p.data[data]
	if u == nil {
		u = new(usage)
		p.data[data] = u
	}
	follows = p.meet(follows, &u.writers, box, writes)
	if !writes {
		p.put(&u.readers, box, gear)
		return follows
	}
	follows = p.meet(follows, &u.readers, box, true)
	p.put(&u.writers, box, gear)
	return follows
}

// meet appends the gears in a box, and may cut the box out of theirs.
func (p *Precedence) meet(gears []int, a *atlas[int], box Box, cut bool) []int {
	p.found = a.over(p.found[:0], box)
	for _, old := range p.found {
		if gears = append(gears, old.value); !cut {
			continue
		}
		if a.remove(old); !box.contains(old.box) { // around allocates
			for rest := range old.box.around(box) {
				p.put(a, rest, old.value)
			}
		}
		p.spare = append(p.spare, old)
	}
	return gears
}

func (p *Precedence) put(a *atlas[int], box Box, gear int) {
	if last := len(p.spare) - 1; last < 0 {
		a.add(box, gear)
	} else {
		a.addIn(p.spare[last], box, gear)
		p.spare = p.spare[:last]
	}
}
