package vecgen

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// address is base + index*scale + displacement. In the frame, base is an offset
// from x86.Frame, which leaves no room for an index. Either may be nil.
type address struct {
	inFrame             bool
	base, index         *x86.Reg
	scale, displacement int64
}

// operand returns the text of an address, and the arguments of a template with its registers added.
func (a address) operand(args ...*x86.Reg) (text string, all []*x86.Reg) {
	if a.displacement != 0 {
		text = strconv.FormatInt(a.displacement, 10)
	}
	if a.inFrame {
		text += "(" + x86.Frame + ")"
	} else {
		text, args = text+"(#"+strconv.Itoa(len(args))+")", append(args, a.base)
	}
	if a.index != nil {
		text, args = fmt.Sprintf("%s(#%d*%d)", text, len(args), a.scale), append(args, a.index)
	}
	return text, args
}

func (a address) plus(bytes int64) address {
	a.displacement += bytes
	return a
}

// maxDisplacement leaves room in 32 bits for the offsets of lanes.
const maxDisplacement = 1 << 29

// start returns the address of byte Imm of an access's buffer.
func (g *generator) start(v *ir.Value) (a address) {
	switch b := v.Buffer; b.Space {
	case ir.Global:
		a.base = g.arguments[b.Arg]
	case ir.Table:
		a.base = g.Table(b.Data)
	default:
		if _, ok := g.frame[b]; !ok {
			g.frame[b] = g.Reserve(zeroedSize(b, g.Bytes))
		}
		a = address{inFrame: true, displacement: g.frame[b]}
	}
	return g.advance(a, g.Int(v.Imm), 1)
}

// advance adds a multiple of a scalar to an address. What changes most often should come last.
func (g *generator) advance(a address, r *x86.Reg, factor int64) address {
	if c, ok := r.Constant(); ok {
		if sum := a.displacement + c*factor; sum > -maxDisplacement && sum < maxDisplacement {
			a.displacement = sum
			return a
		}
	}
	if !slices.Contains([]int64{1, 2, 4, 8}, factor) {
		r, factor = g.scalarOp(ir.Mul, ir.I64, r, g.Int(factor)), 1
	}
	if a.index != nil && a.inFrame {
		r, factor = g.Pure(x86.Scalar, fmt.Sprintf("LEAQ (#0)(#1*%d), #d", factor), g.scalarOp(ir.Mul, ir.I64, a.index, g.Int(a.scale)), r), 1
	} else if !a.inFrame {
		a = g.flatten(a)
	}
	a.index, a.scale = r, factor
	return a
}

// flatten frees the index of an address outside the frame.
func (g *generator) flatten(a address) address {
	if a.index != nil {
		a.base, a.index = g.Pure(x86.Scalar, fmt.Sprintf("LEAQ (#0)(#1*%d), #d", a.scale), a.base, a.index), nil
	}
	return a
}

// offset adds lane 0 of a value to an address.
func (g *generator) offset(a address, v *ir.Value) address {
	const fewTerms = 4
	sum := v.Linear()
	if len(sum.Terms) > fewTerms || slices.ContainsFunc(sum.Terms, func(t ir.Term) bool { return g.Of(t.Value).Varying }) {
		if sum = (ir.Linear{Terms: []ir.Term{{Value: v, Factor: 1}}}); v.Op == ir.Mul && v.Args[1].Op == ir.Const {
			sum.Terms[0] = ir.Term{Value: v.Args[0], Factor: v.Args[1].Imm}
		}
	}
	terms := slices.Clone(sum.Terms)
	slices.SortStableFunc(terms, func(x, y ir.Term) int { return g.scalar(x.Value).Depth() - g.scalar(y.Value).Depth() })
	for _, term := range terms {
		a = g.advance(a, g.scalar(term.Value), term.Factor)
	}
	return g.advance(a, g.Int(sum.Const), 1)
}

// address returns where lane 0 of an access that is not varying is.
func (g *generator) address(v *ir.Value) address { return g.offset(g.start(v), v.Args[0]) }

// scatter is the offset of an access as a sum of uniform values and index*scale.
type scatter struct {
	uniform []*ir.Value
	index   *ir.Value
	scale   int64
	narrow  bool // the index is a signed integer of 32 bits
}

func (g *generator) scatterOf(v *ir.Value) scatter {
	s := scatter{index: v.Args[0], scale: 1}
	// An offset into any other buffer is small as a whole, whatever its terms are.
	small := v.Buffer.Space != ir.Global && v.Imm > -maxDisplacement && v.Imm < maxDisplacement
	for !small && s.index.Op == ir.Add {
		at := slices.IndexFunc(s.index.Args, func(arg *ir.Value) bool { return g.Of(arg).Uniform() })
		if at < 0 {
			break
		}
		s.uniform, s.index = append(s.uniform, s.index.Args[at]), s.index.Args[1-at]
	}
	bytes := s.index.Known
	if s.index.Op == ir.Mul && s.index.Args[1].Op == ir.Const && slices.Contains([]int64{2, 4, 8}, s.index.Args[1].Imm) {
		s.index, s.scale = s.index.Args[0], s.index.Args[1].Imm
	}
	s.narrow = small || s.index.Known.Within(int32s) || bytes.Within(ir.Known{Lo: int32s.Lo * s.scale, Hi: int32s.Hi * s.scale})
	return s
}

// places returns an address and the indices that, scaled, lead from it to each lane's place.
func (g *generator) places(v *ir.Value) (a address, indices vector, scale int64) {
	if shape := g.Of(v.Args[0]); shape.Uniform() {
		return g.address(v), g.splat(ir.I32, 0), 1
	} else if offsets := shape.Offsets(); offsets != nil {
		return g.address(v), g.constants(ir.I32, offsets), 1
	}
	s, a := g.scatterOf(v), g.start(v)
	for _, u := range s.uniform {
		a = g.offset(a, u)
	}
	if s.narrow {
		return a, g.in(ir.I32, s.index), s.scale
	}
	return a, g.whole(s.index), s.scale
}

// eachPlace is eachLane for the active lanes of an access.
func (g *generator) eachPlace(v *ir.Value, t ir.Type, inputs []vector, body func(at address, args []*x86.Reg) *x86.Reg) vector {
	a, indices, scale := g.places(v)
	return g.eachLane(t, append(inputs, indices), func(args []*x86.Reg) *x86.Reg {
		return body(g.advance(a, args[len(inputs)], scale), args)
	})
}
