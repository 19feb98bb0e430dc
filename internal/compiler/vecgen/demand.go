package vecgen

import (
	"math"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// demand says which values are needed in full. Of a varying 64-bit integer that
// is not, the low 32 bits are computed, in half the registers.
type demand struct {
	wide    map[*ir.Value]bool
	used    map[*ir.Value]bool // of atomics
	sources map[*ir.Value][]*ir.Value
}

var (
	int32s  = ir.Any(ir.I32)
	uint32s = ir.Any(ir.U32)
)

// fits reports whether an integer follows from its low 32 bits.
func fits(v *ir.Value) bool {
	return v.Type.Size() < 8 || v.Known.Within(int32s) || v.Known.Within(uint32s)
}

// modular reports whether the low bits of v follow from the low bits of its operands.
func modular(v *ir.Value) bool {
	switch v.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Select, ir.Convert:
		return v.Type.Integer() && !v.Args[0].Type.Float()
	}
	return false
}

func demands(g *generator, body []*ir.Value) demand {
	d := demand{map[*ir.Value]bool{}, map[*ir.Value]bool{}, map[*ir.Value][]*ir.Value{}}
	var roots []*ir.Value
	for v := range ir.All(body) {
		for i, arg := range v.Args {
			switch {
			case arg.Op == ir.Atomic:
				d.used[arg] = true
			case !g.Of(arg).Varying || arg.Type.Size() < 8 || arg.Type.Float():
			case v.Op == ir.Loop:
				d.sources[v.Results[i]] = append(d.sources[v.Results[i]], arg)
			case v.Op == ir.Jump:
				d.sources[v.Target.Results[i]] = append(d.sources[v.Target.Results[i]], arg)
			case modular(v):
				d.sources[v] = append(d.sources[v], arg)
			case v.Op.Accesses() && i == 0:
				if s := g.scatterOf(v); !s.narrow {
					roots = append(roots, s.index)
				}
			default:
				roots = append(roots, arg)
			}
		}
	}
	for _, v := range roots {
		d.need(v)
	}
	return d
}

func (d *demand) need(v *ir.Value) {
	if !d.wide[v] && !fits(v) {
		d.wide[v] = true
		for _, source := range d.sources[v] {
			d.need(source)
		}
	}
}

// narrowType returns the type of lanes that hold the low 32 bits of the integers,
// and whether those bits are all that there is to them.
func narrowType(values ...*ir.Value) (t ir.Type, exact bool) {
	all := ir.Known{Lo: math.MaxInt64, Hi: math.MinInt64}
	for _, v := range values {
		all = all.Join(v.Known.Meet(ir.Any(v.Type)))
	}
	if all.Within(int32s) {
		return ir.I32, true
	}
	return ir.U32, all.Within(uint32s)
}

// laneType is the type of the lanes of a variable, or of the result of a modular operation.
func (d *demand) laneType(v *ir.Value) ir.Type {
	if v.Type.Float() || d.wide[v] {
		return v.Type
	}
	t, _ := narrowType(v)
	return t
}
