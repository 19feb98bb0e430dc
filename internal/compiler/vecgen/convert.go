package vecgen

import (
	"math"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/shuffle"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// half returns a register whose lower half is the lower or the upper half of r.
func (g *generator) half(r *x86.Reg, which int) *x86.Reg {
	if which == 0 {
		return r
	}
	return g.Pure(x86.Vector, map[bool]string{true: "VEXTRACTI64X4", false: "VEXTRACTI128"}[g.avx512]+" $1, #0, #dh", r)
}

// joinHalves makes a register of the lower halves of each two.
func (g *generator) joinHalves(halves []*x86.Reg) (joined []*x86.Reg) {
	insert := map[bool]string{true: "VINSERTI64X4", false: "VINSERTI128"}[g.avx512] + " $1, #1h, #0, #d"
	for pair := range slices.Chunk(halves, 2) {
		joined = append(joined, g.Pure(x86.Vector, insert, pair[0], pair[len(pair)-1]))
	}
	return joined
}

// widen applies an instruction that makes a register of half a register.
func (g *generator) widen(opcode string, t ir.Type, x vector) vector {
	wide := vector{t: t}
	for i := range g.parts(8) {
		wide.regs = append(wide.regs, g.Pure(x86.Vector, opcode+" #0h, #d", g.half(x.regs[i/2], i%2)))
	}
	return wide
}

// narrow applies an instruction that makes half a register of a register.
func (g *generator) narrow(opcode string, t ir.Type, x vector) vector {
	if !g.avx512 {
		opcode += "Y"
	}
	return vector{t, g.joinHalves(g.zip(x86.Vector, opcode+" #0, #dh", x.regs))}
}

// extend takes an integer from 32 bits to 64.
func (g *generator) extend(x vector) vector {
	if x.t == ir.I32 {
		return g.widen("VPMOVSXDQ", ir.I64, x)
	}
	return g.widen("VPMOVZXDQ", ir.I64, x)
}

// truncate keeps the low 32 bits of an integer.
func (g *generator) truncate(x vector) vector {
	if x.t.Size() == 4 {
		return x
	}
	low, evens := vector{t: ir.U32}, make(shuffle.Table, g.Bytes/4)
	for lane := range evens {
		evens[lane] = 2 * lane
	}
	for pair := range slices.Chunk(x.regs, 2) {
		if g.avx512 {
			low.regs = append(low.regs, g.permute(evens, pair[0], pair[len(pair)-1]))
		} else {
			low.regs = append(low.regs, g.Pure(x86.Vector, "VSHUFPS $0x88, #1m, #0, #d; VPERMQ $0xd8, #d, #d", pair[0], pair[len(pair)-1]))
		}
	}
	return low
}

// conversions names the instructions. Those that AVX2 has do not name U32, I64 or U64.
var conversions = map[[2]ir.Type]string{
	{ir.F32, ir.F64}: "VCVTPS2PD", {ir.F64, ir.F32}: "VCVTPD2PS",
	{ir.I32, ir.F32}: "VCVTDQ2PS", {ir.I32, ir.F64}: "VCVTDQ2PD", {ir.F32, ir.I32}: "VCVTTPS2DQ", {ir.F64, ir.I32}: "VCVTTPD2DQ",
	{ir.U32, ir.F32}: "VCVTUDQ2PS", {ir.U32, ir.F64}: "VCVTUDQ2PD", {ir.F32, ir.U32}: "VCVTTPS2UDQ", {ir.F64, ir.U32}: "VCVTTPD2UDQ",
	{ir.I64, ir.F32}: "VCVTQQ2PS", {ir.I64, ir.F64}: "VCVTQQ2PD", {ir.F32, ir.I64}: "VCVTTPS2QQ", {ir.F64, ir.I64}: "VCVTTPD2QQ",
	{ir.U64, ir.F32}: "VCVTUQQ2PS", {ir.U64, ir.F64}: "VCVTUQQ2PD", {ir.F32, ir.U64}: "VCVTTPS2UQQ", {ir.F64, ir.U64}: "VCVTTPD2UQQ",
}

func (g *generator) native(t ir.Type, x vector) vector {
	switch opcode := conversions[[2]ir.Type{x.t, t}]; {
	case x.t == t:
		return x
	case t.Size() > x.t.Size():
		return g.widen(opcode, t, x)
	case t.Size() < x.t.Size():
		return g.narrow(opcode, t, x)
	default:
		return g.unary(opcode, x).as(t)
	}
}

// convert is ir.Convert to or from a float.
func (g *generator) convert(t ir.Type, x vector) vector {
	switch {
	case !t.Float():
		return g.saturate(t, x)
	case g.avx512 || x.t == ir.I32 || x.t.Float():
		return g.native(t, x)
	case x.t == ir.U32:
		return g.native(t, g.commuting("VADDPD", g.native(ir.F64, g.xor(x, signBit(x.t)).as(ir.I32)), g.float(ir.F64, 1<<31)))
	case t == ir.F32:
		x = g.roundToOdd(x)
	}
	high := g.truncate(g.shiftBy("VPSRL", x, 32))
	if x.t.Signed() {
		high.t = ir.I32
	}
	// Only the sum rounds.
	return g.native(t, g.commuting("VADDPD", g.commuting("VMULPD", g.convert(ir.F64, high), g.float(ir.F64, 1<<32)), g.convert(ir.F64, g.truncate(x))))
}

// roundToOdd makes a 64-bit integer exact as a float64, and keeps which way it rounds to a float32.
func (g *generator) roundToOdd(x vector) vector {
	const lost = 1<<11 - 1
	magnitude := x
	if x.t.Signed() {
		magnitude = g.add(x, g.splat(x.t, 1<<52))
	}
	sticky := g.and(g.logic("VPOR", x, g.add(g.and(x, lost), g.splat(x.t, lost))), ^lost)
	return g.blend(g.equal(g.shiftBy("VPSRL", magnitude, 53), g.splat(x.t, 0)), x, sticky)
}

// toInteger rounds toward zero a float that is in the range of t, a type of lanes.
func (g *generator) toInteger(t ir.Type, x vector) vector {
	if g.avx512 || t == ir.I32 {
		return g.native(t, x)
	}
	// Adding the magic number leaves a small integer in the low bits.
	const magic = 1<<52 + 1<<51
	bits := func(x vector) vector { return g.commuting("VADDPD", x, g.float(ir.F64, magic)).as(ir.U64) }
	x = g.round(ir.Trunc, g.native(ir.F64, x))
	if t == ir.U32 {
		return g.truncate(bits(x))
	}
	high := g.round(ir.Floor, g.commuting("VMULPD", x, g.float(ir.F64, 0x1p-32)))
	low := g.binary("VSUBPD", x, g.commuting("VMULPD", high, g.float(ir.F64, 1<<32)))
	return g.logic("VPOR", g.shiftBy("VPSLL", bits(high), 32), g.and(bits(low), math.MaxUint32)).as(t)
}

func (g *generator) saturate(t ir.Type, x vector) vector {
	lowest, past := 0.0, math.Ldexp(1, int(t.Bits()))
	if t.Signed() {
		lowest, past = -past/2, past/2
		x = g.blend(g.equal(x, x), x, g.splat(x.t, 0))
	}
	x = g.binary(packed("VMAX", x.t), x, g.float(x.t, lowest)) // a NaN gives lowest
	if t.Size() < 4 {
		return g.toInteger(ir.I32, g.binary(packed("VMIN", x.t), x, g.float(x.t, past-1)))
	}
	highest := int64(-1)
	if t.Signed() {
		highest = ^signBit(t)
	}
	return g.blend(g.less(x, g.float(x.t, past)), g.toInteger(t, x), g.splat(t, highest))
}
