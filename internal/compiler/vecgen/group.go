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
type group struct{ members []*ir.Value }

func (p *group) takes(v *ir.Value) bool {
	first := p.members[0]
	return first.Op == v.Op && first.Buffer == v.Buffer && first.Args[0] == v.Args[0] &&
		(first.Type == v.Type || first.Type.Size() == v.Type.Size() && v.Type.Size() >= 4) &&
		v.Imm-first.Imm < maxDisplacement && first.Imm-v.Imm < maxDisplacement && (v.Imm-first.Imm)%v.Type.Size() == 0
}

// endsAt reports whether later members could not move past v, or earlier ones.
func (p *group) endsAt(v *ir.Value) bool {
	switch first := p.members[0]; {
	case v.Op.Pure():
		return false
	case !v.Op.Accesses(): // a store may wait for a check, since a failed gear has no outputs
		return v.Op != ir.Check || first.Op == ir.Load
	case first.Op == ir.Load: // with any offset
		return v.Op.Writes() && ir.MayOverlap(v, &ir.Value{Op: ir.Load, Buffer: first.Buffer, Args: []*ir.Value{nil}})
	}
	return slices.ContainsFunc(p.members, func(member *ir.Value) bool { return ir.MayOverlap(member, v) })
}

// group finds the groups among the instructions of a list that all lanes run.
func (g *generator) group(list []*ir.Value) map[*ir.Value]*group {
	groups := map[*ir.Value]*group{}
	var open []*group
	for _, v := range list {
		open = slices.DeleteFunc(open, func(p *group) bool { return p.endsAt(v) })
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
	if !g.active.full() || g.Of(v.Args[0]).Offsets() == nil || !g.shuffled(p.members) {
		g.records(p.members)
	}
}

// shuffled does a group by whole vectors, unless that is no faster.
func (g *generator) shuffled(members []*ir.Value) bool {
	first := members[0]
	size, offsets := first.Type.Size(), g.Of(first.Args[0]).Offsets()
	register := shuffle.Register{Lanes: int(g.Bytes / storedType(first.Type).Size()), Wide: size == 8}
	if slices.ContainsFunc(offsets, func(offset int64) bool { return offset%size != 0 }) {
		return false
	}
	var places [][]int
	for _, v := range members {
		elements := make([]int, len(offsets))
		for lane, offset := range offsets {
			elements[lane] = int((v.Imm - first.Imm + offset) / size)
		}
		places = slices.AppendSeq(places, slices.Chunk(elements, register.Lanes))
	}
	if first.Op == ir.Store {
		var inputs []*x86.Reg
		for _, v := range members {
			inputs = append(inputs, g.stored(v).regs...)
		}
		return g.run(first, register, register.Stores(places), inputs) != nil
	}
	steps, results := register.Loads(places, first.Buffer.Space != ir.Global)
	regs := g.run(first, register, steps, nil)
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

// run carries out a plan, and returns its registers. It returns nil if there is
// none, or it needs masks that the instruction set lacks.
func (g *generator) run(first *ir.Value, register shuffle.Register, steps []shuffle.Step, regs []*x86.Reg) []*x86.Reg {
	t := first.Type
	partial := func(s shuffle.Step) bool { return s.Op != shuffle.Permute && s.Mask != 1<<register.Lanes-1 }
	if steps == nil || !g.avx512 && t.Size() < 4 && slices.ContainsFunc(steps, partial) {
		return nil
	}
	at := g.address(first)
	for _, s := range steps {
		var m, result *x86.Reg
		if partial(s) {
			m = g.fixedPart(storedType(t).Size(), uint64(s.Mask))
		}
		switch place := at.plus(int64(s.At) * t.Size()); s.Op {
		case shuffle.Load:
			result = g.loadPart(t, place, m)
		case shuffle.Permute:
			result = g.permute(s.From, regs[s.A], regs[s.B])
		default:
			g.storePart(t, place, regs[s.A], m)
		}
		regs = append(regs, result)
	}
	return regs
}
