package vecgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// What has no vector instruction is done lane by lane, through a few rows of the frame.
const (
	rowBytes  = 64 * 8
	resultRow = 3
)

func (g *generator) row(number int) int64 {
	if g.scratch < 0 {
		g.scratch = g.Reserve((resultRow + 1) * rowBytes)
	}
	return g.scratch + int64(number)*rowBytes
}

func (g *generator) deposit(row int, x vector) {
	for i, r := range x.regs {
		g.Do(fmt.Sprintf("VMOVUPS #0, %d(%s)", g.row(row)+int64(i)*g.Bytes, x86.Frame), r)
	}
}

// laneOf is the operand for the lane of a row whose number is in an argument.
func (g *generator) laneOf(row int, t ir.Type, arg int) string {
	return fmt.Sprintf("%d(%s)(#%d*%d)", g.row(row), x86.Frame, arg, t.Size())
}

// eachLane runs body for the lanes of m, lowest first, on their values of the
// inputs. Unless t is Void, it gathers the results in lanes of that type. The body
// may change the given variables.
func (g *generator) eachLane(m mask, t ir.Type, inputs []vector, body func(args []*x86.Reg) *x86.Reg, variables ...*x86.Reg) vector {
	for row, x := range inputs {
		g.deposit(row, x)
	}
	left := g.Variable(g.bits(m))
	g.If(nonZero(left), func() {
		g.Loop(append(variables, left), func(head *x86.Label) {
			lane, args := g.Pure(x86.Scalar, "TZCNTQ #0, #d", left), []*x86.Reg(nil)
			for row, x := range inputs {
				args = append(args, g.Read(x86.Scalar, extensions[x.t]+" "+g.laneOf(row, x.t, 0)+", #d", lane))
			}
			if result := body(args); t != ir.Void {
				g.Do("MOV"+suffix(t)+" #0, "+g.laneOf(resultRow, t, 1), result, lane)
			}
			g.Set(left, g.Pure(x86.Scalar, "BLSRQ #0, #d", left))
			g.JumpIf(nonZero(left), head)
		})
	})
	results := vector{t: t}
	for i := range int64(g.parts(t.Size())) {
		results.regs = append(results.regs, g.Read(x86.Vector, fmt.Sprintf("VMOVUPS %d(%s), #d", g.row(resultRow)+i*g.Bytes, x86.Frame)))
	}
	return results
}
