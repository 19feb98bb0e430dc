package vecgen

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// A record is the members of a group that cannot be shuffled. One gather or scatter
// for each would visit every lane's cache line once for each, and lines that lie a
// power of two apart evict each other in between. So a lane does all of its own at once.

// maxFields is how many members share a pass over the lanes.
const maxFields = 4

func (g *generator) records(members []*ir.Value) {
	whole, members := pieces(members)
	for some := range slices.Chunk(whole, maxPieces) {
		g.loadPieces(some)
	}
	for fields := range slices.Chunk(members, maxFields) {
		first := fields[0]
		switch {
		case first.Op == ir.Store && len(fields) > 1:
			g.storeRecord(fields)
		case first.Op == ir.Load && (len(fields) > 2 || len(fields) > 1 && first.Type.Size() < 4):
			g.loadRecord(fields)
		default:
			for _, v := range fields {
				g.access(v)
			}
		}
	}
}

func (g *generator) storeRecord(fields []*ir.Value) {
	var values []vector
	for _, v := range fields {
		g.noteSlow("stored lane by lane", v)
		values = append(values, g.stored(v))
	}
	g.eachPlace(fields[0], ir.Void, values, func(at address, args []*x86.Reg) *x86.Reg {
		for i, v := range fields {
			g.storeScalar(v.Type, at.plus(v.Imm-fields[0].Imm), args[i])
		}
		return nil
	})
}

func (g *generator) loadRecord(fields []*ir.Value) {
	numbers := make([]int64, g.lanes)
	for lane := range numbers {
		numbers[lane] = int64(lane)
	}
	g.eachPlace(fields[0], ir.Void, []vector{g.constants(ir.I32, numbers)}, func(at address, args []*x86.Reg) *x86.Reg {
		for i, v := range fields {
			t := storedType(v.Type)
			g.storeScalar(t, g.laneOf(resultRow+i, t, args[0]), g.loadScalar(v.Type, at.plus(v.Imm-fields[0].Imm)))
		}
		return nil
	})
	for i, v := range fields {
		g.noteSlow("loaded lane by lane", v)
		g.loaded(v, g.collect(resultRow+i, storedType(v.Type)).regs)
	}
}
