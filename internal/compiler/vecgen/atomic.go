package vecgen

import (
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// updates holds the atomics that apply an operation.
var updates = map[ir.Update]ir.Op{
	ir.AtomicAdd: ir.Add, ir.AtomicMin: ir.Min, ir.AtomicMax: ir.Max, ir.AtomicAnd: ir.And, ir.AtomicOr: ir.Or, ir.AtomicXor: ir.Xor,
}

func (g *generator) atomic(v *ir.Value) {
	var operands []vector
	for _, arg := range v.Args[1:] {
		operands = append(operands, g.in(v.Type, arg))
	}
	op, applies := updates[v.Update]
	if !applies || g.used[v] || v.Type.Float() || !g.Of(v.Args[0]).Uniform() {
		g.noteSlow("updated lane by lane", v)
		g.vectors[v] = g.eachPlace(v, v.Type, operands, func(at address, args []*x86.Reg) *x86.Reg { return g.update(v, at, args) })
		return
	}
	// The lanes agree on one update, which spares the others the cache line.
	identity := map[ir.Op]int64{ir.And: -1, ir.Min: -1}[op]
	if v.Type.Signed() && (op == ir.Min || op == ir.Max) {
		identity ^= signBit(v.Type)
	}
	total := g.Variable(g.Int(v.Type.Wrap(identity)))
	g.eachLane(ir.Void, operands, func(args []*x86.Reg) *x86.Reg {
		g.Set(total, g.scalarOp(op, v.Type, g.Variable(total), args[0]))
		return nil
	}, total)
	g.update(v, g.address(v), []*x86.Reg{total})
}

// update does an atomic for one lane, and returns the old value.
func (g *generator) update(v *ir.Value, at address, args []*x86.Reg) *x86.Reg {
	t, lock := v.Type, "LOCK; "
	swap := func(value, expected *x86.Reg) *x86.Reg {
		text, regs := at.operand(value, expected)
		return g.Update("MOVQ #1i, AX; "+lock+"CMPXCHG"+suffix(t)+" #0, "+text+"; "+extensions[t]+" AX, #d", regs...)
	}
	if v.Update == ir.AtomicCompareAndSwap {
		return swap(args[0], args[1])
	}
	if v.Buffer.Space != ir.Global { // only this gang can reach it
		old := g.loadScalar(t, at)
		g.storeScalar(t, at, g.updated(v, old, args[0]))
		return old
	}
	if v.Update == ir.AtomicAdd && !t.Float() {
		text, regs := at.operand(args[0])
		return g.Update("MOVQ #0i, AX; "+lock+"XADD"+suffix(t)+" AX, "+text+"; MOVQ AX, #d", regs...)
	}
	old := g.Variable(g.loadScalar(t, at))
	g.Block(func(done *x86.Label) {
		g.Loop([]*x86.Reg{old}, func(head *x86.Label) {
			value := g.updated(v, old, args[0])
			g.JumpIf(compare(value, old, "EQ"), done)
			found := swap(value, old)
			g.JumpIf(compare(found, old, "EQ"), done)
			g.Set(old, found)
			g.Jump(head)
		})
	})
	return old
}

func (g *generator) updated(v *ir.Value, old, operand *x86.Reg) *x86.Reg {
	switch t := v.Type; {
	case v.Update == ir.AtomicSwap:
		return operand
	case t.Float():
		x, y := g.Pure(x86.Vector, "VMOVQ #0, #dx", old), g.Pure(x86.Vector, "VMOVQ #0, #dx", operand)
		return g.Pure(x86.Scalar, bySize(t, "VMOVD", "VMOVQ")+" #0x, #d", g.Pure(x86.Vector, bySize(t, "VADDSS", "VADDSD")+" #1x, #0x, #dx", x, y))
	}
	return g.scalarOp(updates[v.Update], v.Type, old, operand)
}
