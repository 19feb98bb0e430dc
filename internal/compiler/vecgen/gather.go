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
		g.noteSlow("loaded lane by lane", v)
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
