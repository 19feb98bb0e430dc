package lanes

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Analysis is the shapes of some code, and where its lanes part ways.
type Analysis struct {
	Shapes
	// Divergent holds each If that only some lanes may enter, and each Block and
	// Loop that some may jump to while others are still on their way.
	Divergent map[*ir.Value]bool

	open    []*ir.Value
	changed bool
}

// Analyse starts from the given shapes, which it adds to. The threads of a phase
// are the lanes of one gang. It assumes the best of each loop until that fails.
func Analyse(list []*ir.Value, given Shapes) *Analysis {
	a := &Analysis{Shapes: given, Divergent: map[*ir.Value]bool{}, changed: true}
	for a.changed {
		a.changed = false
		a.list(list)
	}
	return a
}

func (a *Analysis) list(list []*ir.Value) {
	for _, v := range list {
		switch {
		case v.Op.Pure():
			a.Shapes[v] = a.Infer(v)
		case v.Op == ir.Atomic, v.Op == ir.Load && !a.Of(v.Args[0]).Uniform():
			a.Shapes[v] = varying
		case v.Op == ir.Phase:
			a.Shapes[v.Results[0]] = Counting(point(0), v.Imm)
		case v.Op == ir.If && !a.Of(v.Args[0]).Uniform():
			a.Divergent[v] = true
		case v.Op == ir.Loop:
			a.pass(v.Args, v)
		case v.Op == ir.Jump:
			crossed := a.open[slices.Index(a.open, v.Target):]
			if !a.Divergent[v.Target] && slices.ContainsFunc(crossed, func(w *ir.Value) bool { return a.Divergent[w] }) {
				a.Divergent[v.Target], a.changed = true, true
			}
			a.pass(v.Args, v.Target)
		}
		if v.Body != nil {
			a.open = append(a.open, v)
			a.list(v.Body)
			a.open = a.open[:len(a.open)-1]
		}
	}
}

func (a *Analysis) pass(args []*ir.Value, target *ir.Value) {
	for i, result := range target.Results {
		s := a.Of(args[i])
		old, seen := a.Shapes[result]
		if a.Divergent[target] || !s.Uniform() && (s.Offsets() == nil || result.Type == ir.Bool) {
			s = varying
		} else if seen {
			s = old.join(s, result.Type)
		}
		a.Shapes[result] = s
		a.changed = a.changed || seen && (s.Varying != old.Varying || !s.Uniform() && s.base != old.base)
	}
}
