package vecgen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// A piece is loads that fill 16 consecutive bytes in each lane. It takes one load for
// each lane and two shuffles for each field, where gathers would take a load for both.
const pieceBytes = 16

// maxPieces share one pass over the lanes, and have to fit the registers.
const maxPieces = 2

// pieces splits the members of a group of loads into pieces and the rest.
func pieces(members []*ir.Value) (whole [][]*ir.Value, rest []*ir.Value) {
	size := members[0].Type.Size()
	if members[0].Op != ir.Load || size < 4 {
		return nil, members
	}
	sorted, n := slices.SortedStableFunc(slices.Values(members), func(x, y *ir.Value) int { return cmp.Compare(x.Imm, y.Imm) }), int(pieceBytes/size)
	rest = slices.Clone(members)
	for len(sorted) > 0 {
		run := 1
		for run < min(n, len(sorted)) && sorted[run].Imm == sorted[0].Imm+int64(run)*size {
			run++
		}
		if run == n {
			whole, rest = append(whole, sorted[:n]), slices.DeleteFunc(rest, func(v *ir.Value) bool { return slices.Contains(sorted[:n], v) })
		}
		sorted = sorted[run:]
	}
	return whole, rest
}

// loadPieces fills each 16 bytes of a register from another lane's piece, such that
// transposing within those 16 bytes leaves the lanes in order.
func (g *generator) loadPieces(pieces [][]*ir.Value) {
	first, n := pieces[0][0], int64(len(pieces[0]))
	place := g.lanePlaces(first)
	insert := map[bool]string{true: "VINSERTF32X4", false: "VINSERTF128"}[g.avx512]
	results := map[*ir.Value][]*x86.Reg{}
	for part := range int64(g.parts(first.Type.Size())) {
		rows := make([][4]*x86.Reg, len(pieces))
		for i := range g.Bytes / first.Type.Size() {
			at := place(part*g.Bytes/first.Type.Size() + i)
			for p, piece := range pieces {
				row, from := &rows[p][i%n], at.plus(piece[0].Imm-first.Imm)
				if i < n {
					text, args := from.operand()
					*row = g.Read(x86.Vector, "VMOVUPS "+text+", #dx", args...)
				} else {
					text, args := from.operand(*row)
					*row = g.Read(x86.Vector, fmt.Sprintf("%s $%d, %s, #0, #d", insert, i/n, text), args...)
				}
			}
		}
		for p, piece := range pieces {
			for field, column := range g.transpose(rows[p][:n]) {
				results[piece[field]] = append(results[piece[field]], column)
			}
		}
	}
	for _, v := range slices.Concat(pieces...) {
		g.noteSlow("loaded by rows and transposed", v)
		g.loaded(v, results[v])
	}
}

// lanePlaces returns the address of an access in any lane. An idle lane has that of an active one.
func (g *generator) lanePlaces(v *ir.Value) func(lane int64) address {
	if offsets := g.Of(v.Args[0]).Offsets(); offsets != nil && g.active.full() {
		a := g.address(v)
		return func(lane int64) address { return a.plus(offsets[lane]) }
	}
	a, indices, scale := g.places(v)
	g.deposit(0, indices)
	if !g.active.full() {
		lowest := g.Pure(x86.Scalar, "TZCNTQ #0, #d", g.bits(g.active))
		g.deposit(0, g.blend(g.active, indices, g.broadcast(indices.t, g.loadScalar(indices.t, g.laneOf(0, indices.t, lowest)))))
	}
	return func(lane int64) address {
		return g.advance(a, g.loadScalar(indices.t, g.laneOf(0, indices.t, nil).plus(lane*indices.t.Size())), scale)
	}
}

// transpose takes two registers of 64-bit elements or four of 32-bit ones.
func (g *generator) transpose(rows []*x86.Reg) []*x86.Reg {
	unpack := func(elements string, x, y *x86.Reg) []*x86.Reg {
		return []*x86.Reg{g.Pure(x86.Vector, "VUNPCKL"+elements+" #1m, #0, #d", x, y), g.Pure(x86.Vector, "VUNPCKH"+elements+" #1m, #0, #d", x, y)}
	}
	if len(rows) == 2 {
		return unpack("PD", rows[0], rows[1])
	}
	upper, lower := unpack("PS", rows[0], rows[1]), unpack("PS", rows[2], rows[3])
	return append(unpack("PD", upper[0], lower[0]), unpack("PD", upper[1], lower[1])...)
}
