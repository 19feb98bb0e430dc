package vecgen

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// vector is a number for each lane of the gang. The lanes' type has 4 or 8
// bytes, and a smaller integer is extended to fill them.
type vector struct {
	t    ir.Type
	regs []*x86.Reg
}

func (x vector) as(t ir.Type) vector { return vector{t, x.regs} }

// constant returns the value of all lanes, if they are a splat.
func (x vector) constant() (bits int64, ok bool) {
	bits, ok = x.regs[0].Constant()
	return bits, ok && !slices.ContainsFunc(x.regs, func(r *x86.Reg) bool { return r != x.regs[0] })
}

// parts is the number of registers that lanes of a size take.
func (g *generator) parts(size int64) int { return int((g.lanes*size + g.Bytes - 1) / g.Bytes) }

// halved reports whether 32-bit lanes fill only the lower half of a register. Such
// a gang accesses memory in 64-bit lanes alone.
func (g *generator) halved() bool { return 4*g.lanes < g.Bytes }

func (g *generator) repeat(t ir.Type, r *x86.Reg) vector {
	return vector{t, slices.Repeat([]*x86.Reg{r}, g.parts(t.Size()))}
}

func (g *generator) splat(t ir.Type, bits int64) vector { return g.repeat(t, g.Splat(t.Size(), bits)) }

func (g *generator) float(t ir.Type, x float64) vector { return g.splat(t, t.FloatBits(x)) }

// constants returns a vector with a value for each lane.
func (g *generator) constants(t ir.Type, values []int64) (x vector) {
	if g.halved() && t.Size() == 4 {
		values = slices.Repeat(values, 2)
	}
	for part := range slices.Chunk(values, int(g.Bytes/t.Size())) {
		x = vector{t, append(x.regs, g.Elements(t.Size(), part))}
	}
	return x
}

func (g *generator) broadcast(t ir.Type, r *x86.Reg) vector {
	if bits, ok := r.Constant(); ok {
		return g.splat(t, bits)
	}
	if g.avx512 {
		return g.repeat(t, g.Pure(x86.Vector, bySize(t, "VPBROADCASTD", "VPBROADCASTQ")+" #0, #d", r))
	}
	return g.repeat(t, g.Pure(x86.Vector, "VMOVQ #0, #dx; "+bySize(t, "VPBROADCASTD", "VPBROADCASTQ")+" #dx, #d", r))
}

// zip applies a template to each part of its operands.
func (g *generator) zip(class x86.Class, text string, operands ...[]*x86.Reg) []*x86.Reg {
	results := make([]*x86.Reg, len(operands[0]))
	for part := range results {
		args := make([]*x86.Reg, len(operands))
		for i, operand := range operands {
			args[i] = operand[part]
		}
		results[part] = g.Pure(class, text, args...)
	}
	return results
}

func (g *generator) unary(opcode string, x vector) vector {
	return vector{x.t, g.zip(x86.Vector, opcode+" #0m, #d", x.regs)}
}

// binary computes x opcode y.
func (g *generator) binary(opcode string, x, y vector) vector {
	return vector{x.t, g.zip(x86.Vector, opcode+" #1m, #0, #d", x.regs, y.regs)}
}

func (g *generator) commuting(opcode string, x, y vector) vector {
	return vector{x.t, g.zip(x86.Vector, opcode+" #1m, #0, #d|"+opcode+" #0m, #1, #d", x.regs, y.regs)}
}

// vector returns a number in the lanes that suit it best.
func (g *generator) vector(v *ir.Value) vector {
	shape := g.Of(v)
	switch {
	case v.Op == ir.Const && v.Type.Float():
		return g.splat(v.Type, v.Imm)
	case !shape.Varying && !v.Type.Float() && fits(v):
		return g.low(v)
	case !shape.Varying && !v.Type.Float():
		return g.whole(v)
	}
	x, ok := g.vectors[v]
	if !ok || !g.Sees(x.regs[0]) || shape.Varying && !g.Sees(x.regs...) {
		g.In(g.defined[v], func() { x = g.compute(v) })
		g.vectors[v] = x
	}
	if !shape.Varying { // it may have been computed for another gang
		return g.repeat(x.t, x.regs[0])
	}
	return x
}

// spread returns an integer that is not varying.
func (g *generator) spread(t ir.Type, v *ir.Value) vector {
	shape := g.Of(v)
	if fixed := slices.Clone(shape.Fixed()); fixed != nil {
		for lane, bits := range fixed {
			fixed[lane] = v.Type.Wrap(bits)
		}
		return g.constants(t, fixed)
	}
	x := g.broadcast(t, g.scalar(v))
	if shape.Uniform() {
		return x
	}
	return g.normalise(v.Type, g.add(x, g.constants(t, shape.Offsets())))
}

// low returns the low 32 bits of an integer.
func (g *generator) low(v *ir.Value) vector {
	t, _ := narrowType(v)
	if !g.Of(v).Varying {
		return g.spread(t, v)
	}
	return g.truncate(g.vector(v)).as(t)
}

// whole returns an integer in 64 bits.
func (g *generator) whole(v *ir.Value) vector {
	t := ir.I64
	if v.Type == ir.U64 {
		t = ir.U64
	}
	switch shape := g.Of(v); {
	case !shape.Varying && (v.Type.Size() == 8 || shape.Uniform()):
		return g.spread(t, v)
	case !shape.Varying || g.vector(v).t.Size() == 4 && fits(v):
		return g.extend(g.low(v)).as(t)
	case g.vector(v).t.Size() == 4: // it was computed exactly, from operands that fit
		return g.extend(g.vector(v)).as(t)
	}
	return g.vector(v).as(t)
}

// in returns a number in lanes of type t.
func (g *generator) in(t ir.Type, v *ir.Value) vector {
	switch {
	case t.Float():
		return g.vector(v)
	case t.Size() == 4:
		return g.low(v).as(t)
	}
	return g.whole(v).as(t)
}

// exactType is the narrowest type of lanes that loses nothing of numbers of one type.
func exactType(values ...*ir.Value) ir.Type {
	t := values[0].Type
	huge := func(v *ir.Value) bool { return t == ir.U64 && v.Known.Lo < 0 }
	if narrow, exact := narrowType(values...); exact && !t.Float() && !slices.ContainsFunc(values, huge) {
		return narrow
	}
	return t
}

// compute builds a pure number.
func (g *generator) compute(v *ir.Value) vector {
	switch x := v.Args[0]; {
	case v.Op == ir.Select:
		return g.selection(v)
	case v.Op == ir.Bitcast && v.Type.Float():
		return g.in(x.Type, x).as(v.Type)
	case v.Op == ir.Bitcast:
		return g.vector(x).as(v.Type)
	case v.Op == ir.Convert && !modular(v):
		return g.convert(v.Type, g.in(exactType(x), x))
	case v.Type.Float():
		return g.floatOp(v)
	case modular(v):
		return g.normalise(v.Type, g.modularOp(v, g.laneType(v)))
	}
	return g.integerOp(v)
}

func (g *generator) selection(v *ir.Value) vector {
	c, t := v.Args[0], g.laneType(v)
	x, y := g.in(t, v.Args[1]), g.in(t, v.Args[2])
	if c.Op == ir.Lt && t.Float() { // these give their second operand if the two are equal or unordered
		switch [2]*ir.Value(c.Args) {
		case [2]*ir.Value{v.Args[1], v.Args[2]}:
			return g.binary(packed("VMIN", t), x, y)
		case [2]*ir.Value{v.Args[2], v.Args[1]}:
			return g.binary(packed("VMAX", t), x, y)
		}
	}
	return g.blend(g.mask(c), x, y)
}
