package vecgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/shuffle"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// permute picks 32-bit lanes of two registers.
func (g *generator) permute(from shuffle.Table, first, second *x86.Reg) *x86.Reg {
	form, sources, n := from.Form(), [2]*x86.Reg{first, second}, len(from)
	a, b := sources[form.A], sources[form.B]
	// The second operand is not taken from memory if it is a splat, whose elements may have another size.
	operands := " #1m, #0, #d"
	if _, splat := b.Constant(); splat {
		operands = " #1, #0, #d"
	}
	immediate := func(opcode string) *x86.Reg {
		return g.Pure(x86.Vector, fmt.Sprintf("%s $%#x,%s", opcode, form.Imm, operands), a, b)
	}
	switch form.Kind {
	case shuffle.Copy:
		return a
	case shuffle.Blend:
		return immediate("VBLENDPS")
	case shuffle.InQuads:
		return immediate("VSHUFPS")
	case shuffle.UnpackLow:
		return g.Pure(x86.Vector, "VUNPCKLPS"+operands, a, b)
	case shuffle.UnpackHigh:
		return g.Pure(x86.Vector, "VUNPCKHPS"+operands, a, b)
	case shuffle.OfQuads:
		return immediate(map[bool]string{true: "VSHUFF32X4", false: "VPERM2F128"}[g.avx512])
	}
	indices, ofSecond := make([]int64, n), 0
	for lane, source := range from {
		if indices[lane] = int64(max(source, 0)); source >= n {
			ofSecond |= 1 << lane
		}
	}
	index := g.Elements(4, indices)
	ofOne := func(r *x86.Reg) *x86.Reg { return g.Pure(x86.Vector, "VPERMPS #1, #0, #d", index, r) }
	switch {
	case form.Kind == shuffle.OfOne:
		return ofOne(a)
	case g.avx512:
		return g.Pure(x86.Vector, "VPERMT2PS #1, #2, #0t|VPERMI2PS #1, #0, #2t", a, b, index)
	}
	return g.Pure(x86.Vector, fmt.Sprintf("VBLENDPS $%#x, #1m, #0, #d", ofSecond), ofOne(a), ofOne(b))
}
