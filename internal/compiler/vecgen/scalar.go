package vecgen

import (
	"fmt"
	"math/bits"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// scalar returns lane 0 of a value that is not varying, extended to 64 bits as
// ir.Type.Wrap does.
func (g *generator) scalar(v *ir.Value) *x86.Reg {
	if r := g.scalars[v]; r != nil && g.Sees(r) {
		return r
	}
	switch fixed := g.Of(v).Fixed(); {
	case v.Op == ir.Const:
		return g.Int(v.Imm)
	case v.Op == ir.Param:
		return g.arguments[int(v.Imm)]
	case v.Op == ir.Index:
		return g.Argument(coordinates[v.Imm].name, coordinates[v.Imm].offset)
	case fixed != nil:
		return g.Int(v.Type.Wrap(fixed[0]))
	case v.Type.Float():
		return g.Pure(x86.Scalar, bySize(v.Type, "VMOVD", "VMOVQ")+" #0x, #d", g.vector(v).regs[0])
	}
	g.In(g.defined[v], func() { g.scalars[v] = g.computeScalar(v) })
	return g.scalars[v]
}

// inVector reports whether a uniform integer or bool is computed by vector instructions.
func inVector(v *ir.Value) bool {
	return v.Op == ir.Reverse || v.Op.Pure() && v.Op != ir.Bitcast && v.Args[0].Type.Float()
}

func (g *generator) computeScalar(v *ir.Value) *x86.Reg {
	switch x := v.Args[0]; {
	case v.Op == ir.Not:
		return g.scalarOp(ir.Xor, ir.I64, g.scalar(x), g.Int(1))
	case v.Type == ir.Bool && x.Type != ir.Bool:
		c := g.condition(v)
		return g.Pure(x86.Scalar, c.Text+"; SET"+c.Code+" AX; MOVBLZX AX, #d", c.Args...)
	case inVector(v):
		result := g.compute(v)
		return g.wrap(result.t, g.Pure(x86.Scalar, bySize(result.t, "VMOVD", "VMOVQ")+" #0x, #d", result.regs[0]))
	case v.Op == ir.Convert, v.Op == ir.Bitcast:
		return g.wrap(v.Type, g.scalar(x))
	case v.Op == ir.Select:
		return g.choose(g.condition(x), g.scalar(v.Args[1]), g.scalar(v.Args[2]))
	case v.Op == ir.PopCount:
		return g.Pure(x86.Scalar, "POPCNTQ #0m, #d", g.scalar(x))
	case v.Op == ir.Leading:
		return g.Pure(x86.Scalar, bySize(v.Type, "LZCNTL", "LZCNTQ")+" #0, #d", g.scalar(x))
	case (v.Op == ir.Shl || v.Op == ir.Shr) && v.Args[1].Known.Hi >= 64:
		return g.shiftFar(v, g.scalar(x), g.scalar(v.Args[1]))
	}
	return g.scalarOp(v.Op, v.Type, g.scalar(v.Args[0]), g.scalar(v.Args[1]))
}

func bySize(t ir.Type, narrow, wide string) string {
	if t.Size() == 8 {
		return wide
	}
	return narrow
}

// extensions are the moves that read a value of each type into 64 bits.
var extensions = map[ir.Type]string{
	ir.Bool: "MOVBQZX", ir.I8: "MOVBQSX", ir.I16: "MOVWQSX", ir.I32: "MOVLQSX", ir.I64: "MOVQ",
	ir.U8: "MOVBQZX", ir.U16: "MOVWQZX", ir.U32: "MOVL", ir.U64: "MOVQ", ir.F32: "MOVL", ir.F64: "MOVQ",
}

// suffix is the letter of the scalar instructions for a type.
func suffix(t ir.Type) string { return [...]string{1: "B", 2: "W", 4: "L", 8: "Q"}[t.Size()] }

func (g *generator) wrap(t ir.Type, r *x86.Reg) *x86.Reg {
	if t.Size() == 8 || t == ir.Bool {
		return r
	}
	return g.Pure(x86.Scalar, extensions[t]+" #0, #d", r)
}

func (g *generator) choose(c x86.Condition, x, y *x86.Reg) *x86.Reg {
	n := len(c.Args)
	text := fmt.Sprintf("%[1]s; CMOVQ%[2]s #%[4]dm, #%[5]dt|%[1]s; CMOVQ%[3]s #%[5]dm, #%[4]dt", c.Text, c.Code, c.Not().Code, n, n+1)
	return g.Pure(x86.Scalar, text, append(c.Args[:n:n], x, y)...)
}

func compare(x, y *x86.Reg, code string) x86.Condition {
	return x86.Condition{Text: "CMPQ #0, #1i", Args: []*x86.Reg{x, y}, Code: code}
}

func nonZero(x *x86.Reg) x86.Condition {
	return x86.Condition{Text: "TESTQ #0, #0", Args: []*x86.Reg{x}, Code: "NE"}
}

// condition tests a uniform bool.
func (g *generator) condition(v *ir.Value) x86.Condition {
	switch {
	case v.Op == ir.Not:
		return g.condition(v.Args[0]).Not()
	case !v.Op.Pure() || v.Args[0].Type == ir.Bool:
		return nonZero(g.scalar(v))
	case inVector(v):
		m := g.test(g.comparison(v), mask{})
		return g.any(mask{m.size, m.regs[:1]})
	}
	codes := map[ir.Op][2]string{ir.Eq: {"EQ", "EQ"}, ir.Lt: {"LT", "GT"}, ir.Below: {"CS", "HI"}}[v.Op]
	if v.Args[0].Op == ir.Const {
		return compare(g.scalar(v.Args[1]), g.scalar(v.Args[0]), codes[1])
	}
	return compare(g.scalar(v.Args[0]), g.scalar(v.Args[1]), codes[0])
}

// scalarOp applies a binary operation. The count of a shift is below 64.
func (g *generator) scalarOp(op ir.Op, t ir.Type, x, y *x86.Reg) *x86.Reg {
	a, constantX := x.Constant()
	c, constant := y.Constant()
	switch {
	case constantX && constant:
		return g.Int(ir.Eval(op, t, t, a, c, 0))
	case op == ir.Add && constantX:
		return g.scalarOp(op, t, y, x)
	case constant && c == 0 && (op == ir.Add || op == ir.Sub), constant && c == 1 && op == ir.Mul:
		return x
	case constant && op == ir.Add && c == int64(int32(c)):
		return g.wrap(t, g.Pure(x86.Scalar, fmt.Sprintf("LEAQ %d(#0), #d", c), x))
	case constant && op == ir.Mul && bits.OnesCount64(uint64(c)) == 1:
		return g.scalarOp(ir.Shl, t, x, g.Int(int64(bits.TrailingZeros64(uint64(c)))))
	}
	switch op {
	case ir.Add, ir.Sub, ir.Mul:
		return g.wrap(t, g.Pure(x86.Scalar, overflowing[op], x, y))
	case ir.Shl:
		return g.wrap(t, g.Pure(x86.Scalar, shift("SHL", constant), x, y))
	case ir.And, ir.Or, ir.Xor:
		return g.Pure(x86.Scalar, fmt.Sprintf("%[1]s #1i, #0t|%[1]s #0i, #1t", map[ir.Op]string{ir.And: "ANDQ", ir.Or: "ORQ", ir.Xor: "XORQ"}[op]), x, y)
	case ir.Shr:
		return g.Pure(x86.Scalar, shift(map[bool]string{true: "SAR", false: "SHR"}[t.Signed()], constant), x, y)
	case ir.Min, ir.Max:
		less := compare(x, y, map[bool]string{true: "LT", false: "CS"}[t.Signed()])
		if op == ir.Max {
			less = less.Not()
		}
		return g.choose(less, x, y)
	case ir.MulHigh:
		return g.Pure(x86.Scalar, "MOVQ #1i, DX; MULXQ #0m, AX, #d", x, y)
	}
	return g.divide(op, t, x, y)
}

func shift(opcode string, constant bool) string {
	if constant {
		return opcode + "Q #1i, #0t"
	}
	return opcode + "XQ #1, #0m, #d"
}

// overflowing holds the operations whose result may not fit its type.
var overflowing = map[ir.Op]string{
	ir.Add: "ADDQ #1i, #0t|ADDQ #0i, #1t|LEAQ (#0)(#1*1), #d", ir.Sub: "SUBQ #1i, #0t", ir.Mul: "IMULQ #1i, #0t|IMULQ #0i, #1t",
}

// divide stays where it is, behind the check of its divisor.
func (g *generator) divide(op ir.Op, t ir.Type, x, y *x86.Reg) *x86.Reg {
	text := "MOVQ #0i, AX; XORL DX, DX; DIVQ #1"
	if t.Signed() { // MinInt / -1 would trap
		text = "MOVQ #0i, AX; XORL DX, DX; NEGQ AX; CMPQ #1, $-1; JEQ #L; NEGQ AX; CQO; IDIVQ #1; #L:"
	}
	return g.wrap(t, g.Read(x86.Scalar, text+map[ir.Op]string{ir.Div: "; MOVQ AX, #d", ir.Rem: "; MOVQ DX, #d"}[op], x, y))
}

// shiftFar handles a count that the processor would take modulo 64.
func (g *generator) shiftFar(v *ir.Value, x, count *x86.Reg) *x86.Reg {
	if v.Op == ir.Shr && v.Type.Signed() {
		return g.scalarOp(v.Op, v.Type, x, g.scalarOp(ir.Min, ir.I64, count, g.Int(63)))
	}
	return g.choose(compare(count, g.Int(64), "LT"), g.scalarOp(v.Op, v.Type, x, g.scalarOp(ir.And, ir.I64, count, g.Int(63))), g.Int(0))
}
