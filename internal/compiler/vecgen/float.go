package vecgen

import (
	"fmt"
	"math"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// packed appends the letters for lanes of a floating-point type.
func packed(opcode string, t ir.Type) string { return opcode + bySize(t, "PS", "PD") }

// signed returns v or, where that is cheaper, its negation. Most users can take either.
func (g *generator) signed(v *ir.Value) (x vector, negated bool) {
	x = g.vector(v)
	opposite := vector{t: x.t}
	for _, r := range x.regs {
		if g.negations[r] == nil {
			return x, false
		}
		opposite.regs = append(opposite.regs, g.negations[r])
	}
	return opposite, true
}

func (g *generator) negateIf(negated bool, x vector) vector {
	if !negated {
		return x
	}
	opposite := g.xor(x, signBit(x.t))
	for i, r := range opposite.regs {
		g.negations[r] = x.regs[i]
	}
	return opposite
}

func (g *generator) floatOp(v *ir.Value) vector {
	t, x := v.Type, v.Args[0]
	switch v.Op {
	case ir.Add, ir.Sub:
		return g.sum(v)
	case ir.Mul:
		a, negatedA := g.signed(x)
		b, negatedB := g.signed(v.Args[1])
		return g.negateIf(negatedA != negatedB, g.commuting(packed("VMUL", t), a, b))
	case ir.Div:
		return g.binary(packed("VDIV", t), g.vector(x), g.vector(v.Args[1]))
	case ir.Min, ir.Max:
		return g.floatExtreme(v)
	case ir.FMA:
		return g.fused(v)
	case ir.Neg:
		a, negated := g.signed(x)
		return g.negateIf(!negated, a)
	case ir.Abs:
		return g.and(g.vector(x), ^signBit(t))
	case ir.Sqrt:
		return g.unary(packed("VSQRT", t), g.vector(x))
	}
	return g.round(v.Op, g.vector(x))
}

func (g *generator) sum(v *ir.Value) vector {
	x, negatedX := g.signed(v.Args[0])
	y, negatedY := g.signed(v.Args[1])
	switch subtracts := negatedY != (v.Op == ir.Sub); {
	case subtracts: // -x - y is not -(x + y) where that is zero
		return g.binary(packed("VSUB", v.Type), g.vector(v.Args[0]), y)
	case negatedX:
		return g.binary(packed("VSUB", v.Type), y, x)
	}
	return g.commuting(packed("VADD", v.Type), x, y)
}

func (g *generator) fused(v *ir.Value) vector {
	x, negatedX := g.signed(v.Args[0])
	y, negatedY := g.signed(v.Args[1])
	z, negatedZ := g.signed(v.Args[2])
	opcode := map[bool]string{false: "VFM", true: "VFNM"}[negatedX != negatedY] + map[bool]string{false: "ADD", true: "SUB"}[negatedZ]
	text := fmt.Sprintf("%[1]s #2m, #1, #0t|%[1]s #2m, #0, #1t|%[2]s #1m, #2, #0t|%[2]s #0m, #2, #1t|%[3]s #1m, #0, #2t|%[3]s #0m, #1, #2t",
		packed(opcode+"213", v.Type), packed(opcode+"132", v.Type), packed(opcode+"231", v.Type))
	return vector{v.Type, g.zip(x86.Vector, text, x.regs, y.regs, z.regs)}
}

// floatExtreme follows Go: NaN wins, and -0 is less than 0. The instructions
// give their second operand in both cases.
func (g *generator) floatExtreme(v *ir.Value) vector {
	opcode := packed(map[ir.Op]string{ir.Min: "VMIN", ir.Max: "VMAX"}[v.Op], v.Type)
	x, y := g.vector(v.Args[0]), g.vector(v.Args[1])
	if bound := v.Args[1]; bound.Op == ir.Const && math.Abs(v.Type.FloatValue(bound.Imm)) > 0 {
		return g.binary(opcode, y, x)
	}
	a, b := g.binary(opcode, x, y), g.binary(opcode, y, x)
	either := g.logic("VPOR", a, b)
	if v.Op == ir.Min {
		return either
	}
	// Zeros that differ give -0, which loses its sign.
	return g.logic("VPXOR", either, g.and(g.logic("VPXOR", a, b), signBit(v.Type)))
}

func (g *generator) round(op ir.Op, x vector) vector {
	opcode, mode := "VROUND", map[ir.Op]int{ir.RoundEven: 8, ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11}[op]
	if g.avx512 {
		opcode = "VRNDSCALE"
	}
	return g.unary(fmt.Sprintf("%s $%d,", packed(opcode, x.t), mode), x)
}
