package vecgen

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// sized appends the letter for integer lanes of t's size.
func sized(opcode string, t ir.Type) string { return opcode + bySize(t, "D", "Q") }

// logic applies VPAND, VPOR or VPXOR.
func (g *generator) logic(opcode string, x, y vector) vector {
	if g.avx512 {
		opcode = sized(opcode, x.t)
	}
	return g.commuting(opcode, x, y)
}

func (g *generator) and(x vector, bits int64) vector { return g.logic("VPAND", x, g.splat(x.t, bits)) }
func (g *generator) xor(x vector, bits int64) vector { return g.logic("VPXOR", x, g.splat(x.t, bits)) }
func (g *generator) add(x, y vector) vector          { return g.commuting(sized("VPADD", x.t), x, y) }
func (g *generator) sub(x, y vector) vector          { return g.binary(sized("VPSUB", x.t), x, y) }

func signBit(t ir.Type) int64 { return -1 << (t.Bits() - 1) }

// shiftBy applies VPSLL, VPSRL or VPSRA.
func (g *generator) shiftBy(opcode string, x vector, count int64) vector {
	return vector{x.t, g.zip(x86.Vector, fmt.Sprintf("%s $%d, #0, #d", sized(opcode, x.t), count), x.regs)}
}

// normalise extends a result that may have outgrown a type of fewer than 32 bits.
func (g *generator) normalise(t ir.Type, x vector) vector {
	switch unused := 32 - t.Bits(); {
	case unused <= 0:
		return x
	case t.Signed():
		return g.shiftBy("VPSRA", g.shiftBy("VPSLL", x, unused), unused)
	}
	return g.and(x, 1<<t.Bits()-1)
}

func (g *generator) modularOp(v *ir.Value, t ir.Type) vector {
	x := g.in(t, v.Args[0])
	switch v.Op {
	case ir.Convert:
		return x
	case ir.Shl:
		return g.binary(sized("VPSLLV", t), x, g.in(t, v.Args[1]))
	case ir.Mul:
		return g.product(v, x)
	case ir.Add:
		return g.add(x, g.in(t, v.Args[1]))
	case ir.Sub:
		return g.sub(x, g.in(t, v.Args[1]))
	}
	return g.logic(map[ir.Op]string{ir.And: "VPAND", ir.Or: "VPOR", ir.Xor: "VPXOR"}[v.Op], x, g.in(t, v.Args[1]))
}

func (g *generator) product(v *ir.Value, x vector) vector {
	y := g.in(x.t, v.Args[1])
	if narrow, exact := narrowType(v.Args...); x.t.Size() == 8 && exact && bits.OnesCount64(v.Args[1].Known.Ones) > 1 {
		return g.commuting(map[ir.Type]string{ir.I32: "VPMULDQ", ir.U32: "VPMULUDQ"}[narrow], x, y)
	}
	return g.multiply(x, y)
}

func (g *generator) multiply(x, y vector) vector {
	factor, constant := y.constant()
	switch log := int64(bits.TrailingZeros64(uint64(factor))); {
	case constant && factor == 2:
		return g.add(x, x)
	case constant && factor == 3:
		return g.add(g.add(x, x), x)
	case constant && factor == -1:
		return g.sub(g.splat(x.t, 0), x)
	case constant && factor == 1<<log:
		return g.shiftBy("VPSLL", x, log)
	case x.t.Size() == 4 || g.avx512:
		return g.commuting(sized("VPMULL", x.t), x, y)
	}
	cross := g.commuting("VPMULUDQ", g.upper(x), y)
	if !constant || factor>>32 != 0 {
		cross = g.add(cross, g.commuting("VPMULUDQ", x, g.upper(y)))
	}
	return g.add(g.commuting("VPMULUDQ", x, y), g.shiftBy("VPSLL", cross, 32))
}

// upper moves down the upper halves of 64-bit lanes.
func (g *generator) upper(x vector) vector {
	if bits, ok := x.constant(); ok {
		return g.splat(x.t, int64(uint64(bits)>>32))
	}
	return g.shiftBy("VPSRL", x, 32)
}

// integerOp builds an operation that needs all the bits of its operands.
func (g *generator) integerOp(v *ir.Value) vector {
	switch v.Op {
	case ir.Shr:
		x, count := g.in(exactType(v.Args[0]), v.Args[0]), v.Args[1]
		if x.t == ir.I64 && v.Args[0].Known.Lo >= 0 {
			x.t = ir.U64
		}
		if count.Op == ir.Const {
			return g.shiftRight(x, count.Imm)
		}
		return g.rightShift(x, func(opcode string, x vector) vector { return g.binary(sized(opcode+"V", x.t), x, g.in(x.t, count)) })
	case ir.Div, ir.Rem:
		return g.division(v)
	case ir.MulHigh:
		return g.multiplyHigh(g.whole(v.Args[0]), g.whole(v.Args[1]))
	case ir.PopCount:
		return g.popCount(g.in(v.Type, v.Args[0]))
	case ir.Leading:
		return g.leading(g.in(v.Type, v.Args[0]))
	case ir.Reverse:
		return g.reverse(g.in(v.Type, v.Args[0]))
	}
	t := exactType(v.Args...)
	return g.extreme(v.Op, g.in(t, v.Args[0]), g.in(t, v.Args[1]))
}

// rightShift builds a Shr with one of the forms of VPSRL or VPSRA.
func (g *generator) rightShift(x vector, shift func(opcode string, x vector) vector) vector {
	switch {
	case x.t == ir.I64 && !g.avx512:
		sign := g.binary("VPCMPGTQ", g.splat(x.t, 0), x)
		return g.logic("VPXOR", shift("VPSRL", g.logic("VPXOR", x, sign)), sign)
	case x.t.Signed():
		return shift("VPSRA", x)
	}
	return shift("VPSRL", x)
}

func (g *generator) shiftRight(x vector, count int64) vector {
	if x.t == ir.I64 && count == 63 && !g.avx512 {
		return g.binary("VPCMPGTQ", g.splat(x.t, 0), x)
	}
	return g.rightShift(x, func(opcode string, x vector) vector { return g.shiftBy(opcode, x, min(count, 64)) })
}

func (g *generator) extreme(op ir.Op, x, y vector) vector {
	switch {
	case x.t.Size() == 4 || g.avx512:
		opcode := map[ir.Op]string{ir.Min: "VPMIN", ir.Max: "VPMAX"}[op] + map[bool]string{true: "S", false: "U"}[x.t.Signed()]
		return g.commuting(sized(opcode, x.t), x, y)
	case op == ir.Min:
		return g.blend(g.less(x, y), x, y)
	}
	return g.blend(g.less(x, y), y, x)
}

// bytes returns a vector whose every 16 bytes are f of their number.
func (g *generator) bytes(t ir.Type, f func(i uint8) uint8) vector {
	quad := make([]int64, 16)
	for i := range quad {
		quad[i] = int64(f(uint8(i)))
	}
	return g.repeat(t, g.Elements(1, slices.Repeat(quad, int(g.Bytes/16))))
}

// byNibbles adds, in each byte, one function of its low four bits and another of its high four.
func (g *generator) byNibbles(x vector, low, high func(uint8) uint8) vector {
	const nibbles = 0x0f0f0f0f0f0f0f0f
	lookUp := func(f func(uint8) uint8, at vector) vector {
		return vector{x.t, g.zip(x86.Vector, "VPSHUFB #1, #0, #d", g.bytes(x.t, f).regs, g.and(at, nibbles).regs)}
	}
	return g.add(lookUp(low, x), lookUp(high, g.shiftBy("VPSRL", x, 4)))
}

func (g *generator) popCount(x vector) vector {
	ones := func(i uint8) uint8 { return uint8(bits.OnesCount8(i)) }
	counts := g.byNibbles(x, ones, ones)
	if x.t.Size() == 8 {
		return vector{x.t, g.zip(x86.Vector, "VPSADBW #1, #0, #d", counts.regs, g.splat(x.t, 0).regs)}
	}
	return g.shiftBy("VPSRL", g.commuting("VPMULLD", counts, g.splat(x.t, 0x01010101)), 24)
}

func (g *generator) leading(x vector) vector {
	if g.avx512 {
		return g.unary(sized("VPLZCNT", x.t), x)
	}
	for count := int64(1); count < x.t.Bits(); count *= 2 {
		x = g.logic("VPOR", x, g.shiftBy("VPSRL", x, count))
	}
	return g.popCount(g.xor(x, -1))
}

func (g *generator) reverse(x vector) vector {
	x = g.byNibbles(x, bits.Reverse8, func(i uint8) uint8 { return bits.Reverse8(i) >> 4 })
	return g.binary("VPSHUFB", x, g.bytes(x.t, func(i uint8) uint8 { return i ^ uint8(x.t.Size()-1) }))
}
