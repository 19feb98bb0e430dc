package vecgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// indexed calls f for each register of a gather or scatter, with the letters for
// the sizes of its indices and elements, and the text that sets up its operand.
// The first two arguments are the mask and the indices.
func (g *generator) indexed(v *ir.Value, f func(part int, opcode, setUp, operand string, args []*x86.Reg)) {
	a, indices, scale := g.places(v)
	if v.Type.Size() == 8 && indices.t.Size() == 4 {
		indices = g.extend(indices)
	}
	m, opcode := g.resize(g.active, indices.t.Size()), bySize(indices.t, "D", "Q")+bySize(v.Type, "D", "Q")
	for part, index := range indices.regs {
		text, args := a.operand(m.regs[part], index)
		f(part, opcode, "LEAQ "+text+", AX; ", fmt.Sprintf("(AX)(#1*%d)", scale), args)
	}
}

func (g *generator) gather(v *ir.Value) vector {
	if v.Type.Size() < 4 {
		if g.noteSlow("loaded lane by lane", v); g.active.full() && g.lanes <= 16 {
			return g.insertLanes(v)
		}
		return g.eachPlace(v, ir.I32, nil, func(at address, _ []*x86.Reg) *x86.Reg { return g.loadScalar(v.Type, at) })
	}
	g.noteSlow("gathered", v)
	x := vector{t: v.Type}
	g.indexed(v, func(_ int, opcode, setUp, operand string, args []*x86.Reg) {
		width := map[bool]string{true: "h"}[opcode == "QD"]
		text := "KMOVW #0, #k; VPGATHER" + opcode + " " + operand + ", #k, #e" + width
		if !g.avx512 && opcode == "QD" {
			text = "VEXTRACTI128 $1, #0, #vx; VSHUFPS $0x88, #vx, #0x, #vx; VPGATHERQD #vx, " + operand + ", #ex"
		} else if !g.avx512 {
			text = "VMOVUPS #0, #v; VPGATHER" + opcode + " #v, " + operand + ", #e"
		}
		// Clearing the result keeps it from waiting for the register's last value.
		x.regs = append(x.regs, g.Read(x86.Vector, setUp+"VXORPS #ex, #ex, #ex; "+text, args...))
	})
	if len(x.regs) > g.parts(v.Type.Size()) {
		x.regs = g.joinHalves(x.regs)
	}
	return x
}

// insertLanes loads small elements straight into their lanes. A vector read from
// separate stores would have to wait for them to reach the cache.
func (g *generator) insertLanes(v *ir.Value) vector {
	a, indices, scale := g.places(v)
	g.deposit(0, indices)
	x, insert := vector{t: ir.I32}, map[bool]string{true: "VINSERTI32X4", false: "VINSERTI128"}[g.avx512]
	for first := int64(0); first < g.lanes; first += 4 {
		quad := g.Splat(4, 0)
		for i := range int64(4) {
			index := g.loadScalar(indices.t, g.laneOf(0, indices.t, nil).plus((first+i)*indices.t.Size()))
			text, args := g.advance(a, index, scale).operand(quad)
			quad = g.Read(x86.Vector, fmt.Sprintf("VPINSR%s $%d, %s, #0x, #dx", suffix(v.Type), 4*i/v.Type.Size(), text), args...)
		}
		if at, last := 4*first%g.Bytes/16, len(x.regs)-1; at == 0 {
			x.regs = append(x.regs, quad)
		} else {
			x.regs[last] = g.Pure(x86.Vector, fmt.Sprintf("%s $%d, #1x, #0, #d", insert, at), x.regs[last], quad)
		}
	}
	if v.Type.Signed() {
		return g.normalise(v.Type, x)
	}
	return x
}

func (g *generator) scatterStore(v *ir.Value, x vector) {
	if v.Type.Size() < 4 || !g.avx512 {
		g.noteSlow("stored lane by lane", v)
		g.eachPlace(v, ir.Void, []vector{x}, func(at address, args []*x86.Reg) *x86.Reg {
			g.storeScalar(v.Type, at, args[0])
			return nil
		})
		return
	}
	g.noteSlow("scattered", v)
	g.indexed(v, func(part int, opcode, setUp, operand string, args []*x86.Reg) {
		value, source := x.regs[part%len(x.regs)], fmt.Sprint("#", len(args))
		if opcode == "QD" {
			value, source = g.half(x.regs[part/2], part%2), source+"h"
		}
		g.Do(setUp+"KMOVW #0, #k; VPSCATTER"+opcode+" "+source+", #k, "+operand, append(args, value)...)
	})
}
