// Package analysis proves facts about kernels: how they use their arguments,
// which accesses conflict, and which memory is written before it is read.
package analysis

import "github.com/gogears/gogears/internal/compiler/ir"

// Input is a set of things that a value is computed from.
type Input uint8

// The inputs. Constants, scalar arguments and threads count as none.
const (
	X Input = 1 << iota
	Y
	Z
	// State is memory, control flow, or a division that a check guards:
	// whatever ties a value to its place.
	State
)

// Inputs remembers what values are computed from.
type Inputs map[*ir.Value]Input

// Of returns what v is computed from.
func (in Inputs) Of(v *ir.Value) Input {
	set, ok := in[v]
	if ok {
		return set
	}
	switch {
	case v.Op == ir.Index:
		set = X << v.Imm
	case v.Op == ir.Const, v.Op == ir.Param, v.IsThread():
	case !v.Op.Pure(), (v.Op == ir.Div || v.Op == ir.Rem) && v.Type.Integer() && v.Args[1].Op != ir.Const:
		set = State
	default:
		for _, arg := range v.Args {
			set |= in.Of(arg)
		}
	}
	in[v] = set
	return set
}

// Step returns how much the i64 value v grows from one x to the next, if that is
// a constant and v depends on no State.
func (in Inputs) Step(v *ir.Value) (step int64, ok bool) {
	for _, term := range v.Linear().Terms {
		if term.Value.Op == ir.Index && term.Value.Imm == 0 {
			step = term.Factor
		} else if in.Of(term.Value)&(X|State) != 0 {
			return 0, false
		}
	}
	return step, v.Type == ir.I64
}

// sweep evaluates values as one variable goes from 0 to n-1.
type sweep struct {
	variable *ir.Value
	n        int
	tables   map[*ir.Value][]int64
}

func newSweep(variable *ir.Value, n int) *sweep { return &sweep{variable, n, map[*ir.Value][]int64{}} }

func threadsOf(phase *ir.Value) *sweep { return newSweep(phase.Results[0], int(phase.Imm)) }

// table returns v at each step, or nil if it depends on more than the variable.
func (s *sweep) table(v *ir.Value) []int64 {
	table, ok := s.tables[v]
	if !ok {
		table = s.compute(v)
		s.tables[v] = table
	}
	return table
}

func (s *sweep) compute(v *ir.Value) []int64 {
	if v != s.variable && v.Op != ir.Const && !v.Op.Pure() {
		return nil
	}
	var args [3][]int64
	for i, arg := range v.Args {
		if args[i] = s.table(arg); args[i] == nil {
			return nil
		}
	}
	table := make([]int64, s.n)
	for t := range table {
		switch last := len(v.Args) - 1; v.Op {
		case ir.Const:
			table[t] = v.Imm
		case ir.Result, ir.Index:
			table[t] = int64(t)
		default:
			table[t] = ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0][t], args[min(1, last)][t], args[last][t])
		}
	}
	return table
}
