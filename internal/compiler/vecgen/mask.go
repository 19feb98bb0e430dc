package vecgen

import (
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// mask is a bool for each lane, in as many registers as a vector with lanes of
// its size. They are mask registers with AVX-512, whose spare bits hold anything,
// and lanes of all ones or zeros with AVX2. A mask of no registers is all true.
type mask struct {
	size int64
	regs []*x86.Reg
}

func (m mask) full() bool { return m.regs == nil }

func (m mask) vector() vector { return vector{map[int64]ir.Type{4: ir.I32, 8: ir.I64}[m.size], m.regs} }

func (x vector) mask() mask { return mask{x.t.Size(), x.regs} }

// fixedMask has the lanes whose bits are set.
func (g *generator) fixedMask(size int64, bits uint64) mask {
	m, each := mask{size: size}, g.Bytes/size
	for part := range int64(g.parts(size)) {
		m.regs = append(m.regs, g.fixedPart(size, bits>>(part*each)&(1<<each-1)))
	}
	return m
}

func (g *generator) fixedPart(size int64, bits uint64) *x86.Reg {
	if g.avx512 {
		return g.Pure(x86.Mask, fmt.Sprintf("MOVL $%#x, AX; KMOVW AX, #d", bits))
	}
	lanes := make([]int64, g.Bytes/size)
	for lane := range lanes {
		lanes[lane] = -int64(bits >> lane & 1)
	}
	return g.Elements(size, lanes)
}

// resize returns m in registers, for lanes of a size.
func (g *generator) resize(m mask, size int64) mask {
	switch {
	case m.full():
		return g.fixedMask(size, 1<<g.lanes-1)
	case m.size == size:
		return m
	case !g.avx512 && size == 8:
		return g.extend(m.vector()).mask()
	case !g.avx512:
		return g.truncate(m.vector()).mask()
	case g.halved():
		return mask{size, m.regs}
	}
	resized := mask{size: size}
	for i, r := range m.regs {
		if size == 8 {
			resized.regs = append(resized.regs, r, g.Pure(x86.Mask, "KSHIFTRW $8, #0, #d", r))
		} else if i%2 == 1 {
			resized.regs = append(resized.regs, g.Pure(x86.Mask, "KUNPCKBW #0, #1, #d", m.regs[i-1], r))
		}
	}
	return resized
}

// combine applies AND, OR, XOR, or ANDN, which complements x.
func (g *generator) combine(op string, x, y mask) mask {
	size := g.maskSize
	switch {
	case op == "AND" && x.full():
		return y
	case op == "AND" && y.full():
		return x
	case op == "ANDN" && y.full():
		return g.not(x)
	case x.size == y.size && !x.full():
		size = x.size
	}
	x, y = g.resize(x, size), g.resize(y, size)
	if g.avx512 {
		return mask{size, g.zip(x86.Mask, "K"+op+"W #1, #0, #d", x.regs, y.regs)}
	}
	return g.binary("VP"+op, x.vector(), y.vector()).mask()
}

func (g *generator) not(m mask) mask {
	if g.avx512 {
		return mask{m.size, g.zip(x86.Mask, "KNOTW #0, #d", m.regs)}
	}
	return g.xor(m.vector(), -1).mask()
}

// any tests whether a lane is set in some registers of a mask.
func (g *generator) any(m mask) x86.Condition {
	if g.halved() {
		m = g.resize(m, 8)
	}
	or := func(x, y []*x86.Reg) []*x86.Reg { return g.combine("OR", mask{m.size, x}, mask{m.size, y}).regs }
	for half := len(m.regs) / 2; half > 1 || half == 1 && !g.avx512; half /= 2 {
		m.regs = or(m.regs[:half], m.regs[half:])
	}
	text := "VTESTPS #0, #1"
	if g.avx512 {
		text = bySize(m.vector().t, "KORTESTW", "KORTESTB") + " #0, #1"
	}
	return x86.Condition{Text: text, Args: []*x86.Reg{m.regs[0], m.regs[len(m.regs)-1]}, Code: "NE"}
}

// bits returns a scalar with a bit for each lane of some registers of a mask.
func (g *generator) bits(m mask) *x86.Reg {
	if m.full() {
		return g.Int(1<<g.lanes - 1)
	}
	if g.halved() {
		m = g.resize(m, 8)
	}
	opcode := packed("VMOVMSK", m.vector().t)
	if g.avx512 {
		opcode = bySize(m.vector().t, "KMOVW", "KMOVB")
	}
	parts := g.zip(x86.Scalar, opcode+" #0, #d", m.regs)
	for i, part := range parts[1:] {
		parts[0] = g.scalarOp(ir.Or, ir.U64, parts[0], g.scalarOp(ir.Shl, ir.U64, part, g.Int(int64(i+1)*g.Bytes/m.size)))
	}
	return parts[0]
}

// blend takes x in the lanes of m, and y in the others.
func (g *generator) blend(m mask, x, y vector) vector {
	if m.full() {
		return x
	}
	text := packed("VBLENDV", x.t) + " #0, #1m, #2, #d"
	if g.avx512 {
		text = sized("VPBLENDM", x.t) + " #1m, #2, #0, #d"
	}
	return vector{x.t, g.zip(x86.Vector, text, g.resize(m, x.t.Size()).regs, x.regs, y.regs)}
}

// mask returns a bool. It is computed where it is used, since mask registers are few.
func (g *generator) mask(v *ir.Value) mask {
	switch shape := g.Of(v); {
	case shape.Fixed() != nil:
		bits := uint64(0)
		for lane, bit := range shape.Fixed() {
			bits |= uint64(bit) << lane
		}
		return g.fixedMask(g.maskSize, bits)
	case v.Op == ir.Const:
		return g.fixedMask(g.maskSize, uint64(-v.Imm))
	case shape.Uniform() && inVector(v):
		return g.test(g.comparison(v), mask{})
	case shape.Uniform():
		all := g.scalarOp(ir.Sub, ir.I64, g.Int(0), g.scalar(v))
		if g.avx512 {
			return mask{g.maskSize, slices.Repeat([]*x86.Reg{g.Pure(x86.Mask, "KMOVW #0, #d", all)}, g.parts(g.maskSize))}
		}
		return g.broadcast(mask{size: g.maskSize}.vector().t, all).mask()
	}
	m, ok := g.masks[v]
	if !ok || !g.Sees(m.regs...) {
		m = g.computeMask(v)
		g.masks[v] = m
	}
	return m
}

func (g *generator) computeMask(v *ir.Value) mask {
	switch x := v.Args[0]; {
	case v.Op == ir.Not:
		return g.not(g.mask(x))
	case x.Type != ir.Bool:
		return g.test(g.comparison(v), mask{})
	case v.Op == ir.And && x.Op == ir.Not:
		return g.combine("ANDN", g.mask(x.Args[0]), g.mask(v.Args[1]))
	}
	return g.combine(map[ir.Op]string{ir.And: "AND", ir.Or: "OR", ir.Xor: "XOR"}[v.Op], g.mask(v.Args[0]), g.mask(v.Args[1]))
}

// among returns the active lanes in which a bool has a value.
func (g *generator) among(c *ir.Value, value bool) mask {
	switch {
	case c.Op == ir.Not:
		return g.among(c.Args[0], !value)
	case c.Op.Pure() && c.Args[0].Type != ir.Bool && g.Of(c).Varying:
		comparison := g.comparison(c)
		if !value {
			comparison.predicate ^= predicateNot
		}
		return g.test(comparison, g.active)
	case value:
		return g.combine("AND", g.mask(c), g.active)
	}
	return g.combine("ANDN", g.mask(c), g.active)
}
