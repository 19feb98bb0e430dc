package vecgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// What has no vector instruction is done lane by lane, through a few rows of the frame.
const (
	rowBytes  = 64 * 8
	resultRow = maxFields + 1 // the first of maxFields
)

func (g *generator) row(number int) int64 {
	if g.scratch < 0 {
		g.scratch = g.Reserve((resultRow + maxFields) * rowBytes)
	}
	return g.scratch + int64(number)*rowBytes
}

func (g *generator) deposit(row int, x vector) {
	for i, r := range x.regs {
		g.Do(fmt.Sprintf("VMOVUPS #0, %d(%s)", g.row(row)+int64(i)*g.Bytes, x86.Frame), r)
	}
}

func (g *generator) laneOf(row int, t ir.Type, lane *x86.Reg) address {
	return address{inFrame: true, index: lane, scale: t.Size(), displacement: g.row(row)}
}

// eachLane runs body for the active lanes, lowest first, on their values of the
// inputs. Unless t is Void, it gathers the results in lanes of that type. The body
// may change the given variables.
func (g *generator) eachLane(t ir.Type, inputs []vector, body func(args []*x86.Reg) *x86.Reg, variables ...*x86.Reg) vector {
	for row, x := range inputs {
		g.deposit(row, x)
	}
	visit := func(lane *x86.Reg, ahead int64) {
		var args []*x86.Reg
		for row, x := range inputs {
			args = append(args, g.loadScalar(x.t, g.laneOf(row, x.t, lane).plus(ahead*x.t.Size())))
		}
		if result := body(args); t != ir.Void {
			g.storeScalar(t, g.laneOf(resultRow, t, lane).plus(ahead*t.Size()), result)
		}
	}
	if g.active.full() {
		g.allLanes(visit, variables)
	} else {
		left := g.Variable(g.bits(g.active))
		g.Loop(append(variables, left), func(head *x86.Label) {
			visit(g.Pure(x86.Scalar, "TZCNTQ #0, #d", left), 0)
			g.Set(left, g.Pure(x86.Scalar, "BLSRQ #0, #d", left))
			g.JumpIf(nonZero(left), head)
		})
	}
	return g.collect(resultRow, t)
}

// collect is the inverse of deposit.
func (g *generator) collect(row int, t ir.Type) vector {
	results := vector{t: t}
	for i := range int64(g.parts(t.Size())) {
		results.regs = append(results.regs, g.Read(x86.Vector, fmt.Sprintf("VMOVUPS %d(%s), #d", g.row(row)+i*g.Bytes, x86.Frame)))
	}
	return results
}

func (g *generator) allLanes(visit func(lane *x86.Reg, ahead int64), variables []*x86.Reg) {
	const unrolled = 4
	lane := g.Variable(g.Int(0))
	g.Loop(append(variables, lane), func(head *x86.Label) {
		for ahead := range int64(unrolled) {
			visit(lane, ahead)
		}
		g.Set(lane, g.scalarOp(ir.Add, ir.I64, lane, g.Int(unrolled)))
		g.JumpIf(compare(lane, g.Int(g.lanes), "LT"), head)
	})
}
