package x86

import (
	"math"
	"math/bits"
	"slices"
)

// registers is what the machine's registers hold. A live value that is in none
// of them is at its home, or in its slot in the frame.
type registers struct {
	holds [classes][32]*Reg
	dirty [classes]uint32 // the slot lacks the value
}

// find returns the register that holds r, or -1.
func (s *registers) find(r *Reg) int { return slices.Index(s.holds[r.Class][:], r) }

func (s *registers) isDirty(class Class, p int) bool { return s.dirty[class]>>p&1 != 0 }

func (s *registers) put(r *Reg, p int, dirty bool) {
	s.free(r.Class, p)
	if s.holds[r.Class][p] = r; dirty {
		s.dirty[r.Class] |= 1 << p
	}
}

func (s *registers) free(class Class, p int) {
	s.holds[class][p] = nil
	s.dirty[class] &^= 1 << p
}

func (s *registers) drop(r *Reg) {
	if p := s.find(r); p >= 0 {
		s.free(r.Class, p)
	}
}

// keep forgets what is not live.
func (s *registers) keep(live set) {
	for class := range classes {
		for p, r := range s.holds[class] {
			if r != nil && !live.has(r) {
				s.free(class, p)
			}
		}
	}
}

// allocator goes through the list once, and prints as it goes. When it needs a
// register it takes that of the value whose next use is furthest away.
type allocator struct {
	*liveness
	*printer
	registers
	at     int
	loops  []*Label
	locked [classes]uint32 // by the current instruction
	homing map[*Reg]int    // where a variable last was at a label
	forms  map[string][]form
}

func (a *allocator) run() {
	for a.at = range a.list {
		in := &a.list[a.at]
		for len(a.loops) > 0 && a.loops[len(a.loops)-1].end < a.at {
			a.loops = a.loops[:len(a.loops)-1]
		}
		a.locked = [classes]uint32{}
		a.releaseSlots(func(r *Reg) bool { return a.lives[r.id].last < a.at })
		switch in.kind {
		case mark:
			a.mark(in.label)
		case jump:
			a.jump(in.label)
		case branch:
			a.instruction(in)
			a.branch(in)
		case move:
			a.move(in.result, in.args[0])
		default:
			a.instruction(in)
		}
		if in.result != nil && a.steps[a.at].unused {
			a.drop(in.result)
		}
	}
}

func (a *allocator) dies(i int) bool { return a.steps[a.at].dying>>i&1 != 0 }

// vacant returns the set of registers that hold nothing and are not locked.
func (a *allocator) vacant(class Class) (vacant uint32) {
	for p, r := range a.holds[class][:a.count(class)] {
		if r == nil {
			vacant |= 1 << p
		}
	}
	return vacant &^ a.locked[class]
}

// take locks an empty register: the first of the liked ones that is vacant, if any is.
func (a *allocator) take(class Class, liked ...int) int {
	vacant := a.vacant(class)
	p := bits.TrailingZeros32(vacant)
	if i := slices.IndexFunc(liked, func(p int) bool { return p >= 0 && vacant>>p&1 != 0 }); i >= 0 {
		p = liked[i]
	} else if vacant == 0 {
		p = a.victim(class)
		a.clean(class, p)
		a.free(class, p)
	}
	a.locked[class] |= 1 << p
	return p
}

func (a *allocator) victim(class Class) (victim int) {
	furthest := -1
	for p, r := range a.holds[class][:a.count(class)] {
		if a.locked[class]>>p&1 != 0 {
			continue
		}
		distance := a.distance(r, a.at, a.loops)
		if !a.isDirty(class, p) { // it costs no store
			distance *= 2
		}
		if distance > furthest {
			furthest, victim = distance, p
		}
	}
	return victim
}

// clean makes sure that the value in a register is in memory too.
func (a *allocator) clean(class Class, p int) {
	if a.isDirty(class, p) {
		a.store(a.holds[class][p], p)
		a.dirty[class] &^= 1 << p
	}
}

// home is the register that r will be wanted in, or -1.
func (a *allocator) home(r *Reg) int {
	for _, variable := range [...]*Reg{r, a.lives[r.id].next} {
		if p, ok := a.homing[variable]; ok {
			return p
		}
	}
	return -1
}

func (a *allocator) fetch(r *Reg) {
	p := a.take(r.Class, a.home(r))
	a.load(r, p)
	a.put(r, p, false)
}

// duplicate returns a register that holds the value of r and may be overwritten.
func (a *allocator) duplicate(r *Reg, dies bool, liked int) int {
	from := a.find(r)
	if from >= 0 && dies {
		return from
	}
	p := a.take(r.Class, liked)
	if from >= 0 {
		a.copy(r.Class, from, p)
	} else {
		a.load(r, p)
	}
	return p
}

func (a *allocator) lock(args []*Reg) {
	for _, r := range args {
		if p := a.find(r); p >= 0 {
			a.locked[r.Class] |= 1 << p
		}
	}
}

func (a *allocator) move(to, from *Reg) {
	a.lock([]*Reg{from})
	a.put(to, a.duplicate(from, a.dies(0), a.home(to)), true)
}

// choose returns the form that needs the fewest loads and copies.
func (a *allocator) choose(in *instruction) (best *form) {
	forms := a.forms[in.text]
	if forms == nil {
		forms = parse(in.text)
		a.forms[in.text] = forms
	}
	least := math.MaxInt
	for i := range forms {
		f, cost := &forms[i], 0
		for j, r := range in.args {
			if held := a.find(r) >= 0; j == f.tied && (!held || !a.dies(j)) || j != f.tied && !held && !f.folds(j, r) {
				cost++
			}
		}
		if cost < least {
			best, least = f, cost
		}
	}
	return best
}

// soon is how near the next use of a value in memory must be for it to get a
// vacant register that it could do without.
const soon = 8

func (a *allocator) instruction(in *instruction) {
	f := a.choose(in)
	a.lock(in.args)
	for i, r := range in.args {
		if i != f.tied && !f.folds(i, r) && a.find(r) < 0 {
			a.fetch(r)
		}
	}
	for i, r := range in.args {
		if r.Class == Vector && !a.dies(i) && a.find(r) < 0 && bits.OnesCount32(a.vacant(Vector)) > 1 && a.distance(r, a.at, a.loops) <= soon {
			a.fetch(r)
		}
	}
	var places operands
	for i, r := range in.args {
		if places.args[i] = a.find(r); r.Class == Scalar && r.constant && f.folds(i, r) {
			places.args[i] = -1
		}
	}
	for class, wanted := range f.temporary {
		if wanted {
			places.temporary[class] = a.take(Class(class))
		}
	}
	if in.result != nil {
		places.result = a.result(in, f)
	}
	a.print(in, f, &places, a.at)
	for i, r := range in.args {
		if a.dies(i) {
			a.drop(r)
		}
	}
	if in.result != nil {
		a.put(in.result, places.result, true)
	}
}

func (a *allocator) result(in *instruction, f *form) int {
	class, home := in.result.Class, a.home(in.result)
	if f.tied >= 0 {
		return a.duplicate(in.args[f.tied], a.dies(f.tied), home)
	}
	reused := -1
	for i, r := range in.args {
		if p := a.find(r); p >= 0 && r.Class == class && a.dies(i) && !f.early {
			a.free(class, p)
			a.locked[class] &^= 1 << p
			reused = p
		}
	}
	return a.take(class, home, reused)
}
