package vecgen

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/shuffle"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// group is loads, or stores, of one size and base, whose lanes are not side by
// side. Where those differ by constants, they often fill whole vectors together, as
// the halves of complex numbers do. Loads happen at the first of them, and stores at the last.
type group struct {
	members []*ir.Value
	writes  []*ir.Value // since the first of a group of loads
}

func (p *group) takes(v *ir.Value) bool {
	first := p.members[0]
	return first.Op == v.Op && first.Buffer == v.Buffer && first.Args[0] == v.Args[0] && !overlaps(p.writes, v) &&
		(first.Type == v.Type || first.Type.Size() == v.Type.Size() && v.Type.Size() >= 4) &&
		v.Imm-first.Imm < maxDisplacement && first.Imm-v.Imm < maxDisplacement && (v.Imm-first.Imm)%v.Type.Size() == 0
}

func overlaps(accesses []*ir.Value, v *ir.Value) bool {
	return slices.ContainsFunc(accesses, func(other *ir.Value) bool { return ir.MayOverlap(other, v) })
}

// pass notes an instruction, and reports whether no member can move past it.
func (p *group) pass(v *ir.Value) bool {
	switch first := p.members[0]; {
	case v.Op.Pure():
		return false
	case !v.Op.Accesses(): // a store may wait for a check, since a failed gear has no outputs
		return v.Op != ir.Check || first.Op == ir.Load
	case first.Op == ir.Store:
		return overlaps(p.members, v)
	case v.Op.Writes():
		p.writes = append(p.writes, v)
		return ir.MayOverlap(v, first) && (v.Op == ir.Zero || v.Args[0] != first.Args[0]) // at any offset
	}
	return false
}

// group finds the groups in a list.
func (g *generator) group(list []*ir.Value) map[*ir.Value]*group {
	groups := map[*ir.Value]*group{}
	var open []*group
	for _, v := range list {
		open = slices.DeleteFunc(open, func(p *group) bool { return p.pass(v) })
		if v.Op != ir.Load && v.Op != ir.Store || g.Of(v.Args[0]).Uniform() || g.contiguous(v) {
			continue
		}
		at := slices.IndexFunc(open, func(p *group) bool { return p.takes(v) })
		if at < 0 {
			at, open = len(open), append(open, &group{})
		}
		groups[v], open[at].members = open[at], append(open[at].members, v)
	}
	return groups
}

func (p *group) visit(g *generator, v *ir.Value) {
	if v.Op == ir.Load && v != p.members[0] || v.Op == ir.Store && v != p.members[len(p.members)-1] {
		return
	}
	if g.Of(v.Args[0]).Offsets() == nil || !g.shuffled(p.members) {
		g.records(p.members)
	}
}

// shuffled does a group by whole vectors, unless that is no faster.
func (g *generator) shuffled(members []*ir.Value) bool {
	first := members[0]
	size, offsets := first.Type.Size(), g.Of(first.Args[0]).Offsets()
	register := shuffle.Register{Lanes: int(g.Bytes / storedType(first.Type).Size()), Wide: size == 8}
	if !g.active.full() && g.lanes > maxMaskedLanes || slices.ContainsFunc(offsets, func(offset int64) bool { return offset%size != 0 }) {
		return false
	}
	var places [][]int
	plan := plan{first: first, Register: register, owners: map[int]int64{}}
	for _, v := range members {
		elements := make([]int, len(offsets))
		for lane, offset := range offsets {
			elements[lane] = int((v.Imm - first.Imm + offset) / size)
			plan.owners[elements[lane]] |= 1 << lane
		}
		places = slices.AppendSeq(places, slices.Chunk(elements, register.Lanes))
	}
	if first.Op == ir.Store {
		var inputs []*x86.Reg
		for _, v := range members {
			inputs = append(inputs, g.stored(v).regs...)
		}
		plan.steps = register.Stores(places)
		return g.run(plan, inputs) != nil
	}
	steps, results := register.Loads(places, first.Buffer.Space != ir.Global)
	plan.steps = steps
	regs := g.run(plan, nil)
	if regs == nil {
		return false
	}
	for i, parts := range slices.Collect(slices.Chunk(results, len(results)/len(members))) {
		var value []*x86.Reg
		for _, part := range parts {
			value = append(value, regs[part])
		}
		g.loaded(members[i], value)
	}
	return true
}

// maxMaskedLanes is how many lanes have a bit of their own in a positive element.
const maxMaskedLanes = 16

// plan is the steps for a group.
type plan struct {
	shuffle.Register
	first  *ir.Value
	steps  []shuffle.Step
	owners map[int]int64 // the set of lanes that use each element
}

func (p plan) partial(s shuffle.Step) bool { return s.Op != shuffle.Permute && s.Mask != 1<<p.Lanes-1 }

// feasible reports whether the instruction set has the masks that a plan needs.
func (g *generator) feasible(p plan) bool {
	t := p.first.Type
	if p.steps == nil || p.first.Op == ir.Load && !g.avx512 && t.Size() < 4 && slices.ContainsFunc(p.steps, p.partial) {
		return false
	}
	if g.active.full() {
		return true
	}
	for _, lanes := range p.owners { // the plan has chosen whose value to store, and that lane may be idle
		if p.first.Op == ir.Store && lanes&(lanes-1) != 0 {
			return false
		}
	}
	return g.maskable(t)
}

// run carries out a plan, and returns its registers, or nil if it is not feasible.
func (g *generator) run(p plan, regs []*x86.Reg) []*x86.Reg {
	if !g.feasible(p) {
		return nil
	}
	t, at := p.first.Type, g.address(p.first)
	for _, s := range p.steps {
		var result *x86.Reg
		switch place := at.plus(int64(s.At) * t.Size()); {
		case s.Op == shuffle.Permute:
			result = g.permute(s.From, regs[s.A], regs[s.B])
		case s.Op == shuffle.Load:
			result = g.loadPart(t, place, g.stepMask(p, s))
		case p.partial(s) && g.active.full() && !g.avx512:
			g.storePieces(t, place, regs[s.A], s.Mask)
		default:
			g.storePart(t, place, regs[s.A], g.stepMask(p, s))
		}
		regs = append(regs, result)
	}
	return regs
}

// stepMask returns the elements of a load or store that active lanes use, or nil for all.
func (g *generator) stepMask(p plan, s shuffle.Step) *x86.Reg {
	t := mask{size: storedType(p.first.Type).Size()}.vector().t
	switch {
	case g.active.full() && p.partial(s):
		return g.fixedPart(t.Size(), uint64(s.Mask))
	case g.active.full():
		return nil
	}
	owners := make([]int64, p.Lanes)
	for i := range owners {
		owners[i] = p.owners[s.At+i] * int64(s.Mask>>i&1)
	}
	active, table := g.broadcast(t, g.bits(g.active)).regs[0], g.Elements(t.Size(), owners)
	if g.avx512 {
		return g.Pure(x86.Mask, sized("VPTESTM", t)+" #1m, #0, #d", active, table)
	}
	return g.Pure(x86.Vector, sized("VPCMPGT", t)+" #1m, #0, #d", g.Pure(x86.Vector, "VPAND #1m, #0, #d", active, table), g.Splat(4, 0))
}
