// Package lanes finds how values differ among the lanes of a gang: the indices
// or threads that vector code runs together.
package lanes

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Shape is how a value differs among the lanes. It is uniform, or varying, or a
// base that they share plus a constant for each.
//
// An ir.Known holds only for the lanes that reach a value. A Shape holds for all,
// so that a value can be computed from lane 0 even while that lane is idle.
type Shape struct {
	Varying bool
	table   []int64 // nil if uniform
	base    ir.Known
}

// Counting is the shape of first + lane, in a gang of n lanes.
func Counting(first ir.Known, n int64) Shape {
	s := Shape{table: make([]int64, n), base: first}
	for lane := range s.table {
		s.table[lane] = int64(lane)
	}
	return s
}

// Uniform reports whether all lanes have the same value.
func (s Shape) Uniform() bool { return !s.Varying && s.table == nil }

// Fixed returns the value of each lane modulo its type, or nil if that is no constant.
func (s Shape) Fixed() []int64 {
	if s.base.Ones != 0 {
		return nil
	}
	return s.table
}

// maxOffset lets the differences between lanes be added in 32 bits.
const maxOffset = 1 << 29

// Offsets returns by how much each lane's value exceeds that of lane 0. It is
// nil if the shape is uniform or varying, or the lanes are far apart.
func (s Shape) Offsets() []int64 {
	offsets := slices.Clone(s.table)
	for lane := range offsets {
		if offsets[lane] -= s.table[0]; offsets[lane] > maxOffset || offsets[lane] < -maxOffset {
			return nil
		}
	}
	return offsets
}

// Shapes holds the shapes of values. Those that it lacks are uniform.
type Shapes map[*ir.Value]Shape

// Of returns the shape of v.
func (shapes Shapes) Of(v *ir.Value) Shape {
	if s := shapes[v]; !s.Uniform() {
		return s
	}
	return Shape{base: v.Known}
}

var varying = Shape{Varying: true}

// Infer returns the shape of a pure value from those of its operands.
func (shapes Shapes) Infer(v *ir.Value) Shape {
	var args [3]Shape
	width, fixed := 0, true
	for i, arg := range v.Args {
		if args[i] = shapes.Of(arg); args[i].Varying {
			return varying
		}
		width = max(width, len(args[i].table))
	}
	if width == 0 {
		return Shape{}
	}
	if v.Type.Float() || v.Args[0].Type.Float() {
		return varying
	}
	for i, arg := range v.Args {
		args[i] = args[i].spread(arg, width)
		fixed = fixed && args[i].Fixed() != nil
	}
	if fixed {
		return evaluate(v, args)
	}
	s := infer(v, args[0], args[1], args[2], shapes.Of(v.Args[0]).Uniform())
	if s.table != nil && slices.Min(s.table) == slices.Max(s.table) {
		return Shape{}
	}
	if s.Offsets() == nil && s.Fixed() == nil {
		return varying
	}
	return s
}

func point(c int64) ir.Known { return ir.Known{Lo: c, Hi: c, Ones: uint64(c)} }

// signed gives a constant its least magnitude modulo the size of t.
func signed(t ir.Type, c int64) int64 { return c << (64 - t.Bits()) >> (64 - t.Bits()) }

// spread gives a uniform shape a table.
func (s Shape) spread(v *ir.Value, width int) Shape {
	switch {
	case s.table != nil:
		return s
	case v.Op == ir.Const:
		return Shape{table: slices.Repeat([]int64{signed(v.Type, v.Imm)}, width)}
	}
	return Shape{table: make([]int64, width), base: s.base}
}

func tabulate(t ir.Type, base ir.Known, width int, f func(lane int) int64) Shape {
	s := Shape{table: make([]int64, width), base: base}
	for lane := range s.table {
		s.table[lane] = signed(t, f(lane))
	}
	return s
}

func evaluate(v *ir.Value, args [3]Shape) Shape {
	return tabulate(v.Type, point(0), len(args[0].table), func(lane int) int64 {
		var bits [3]int64
		for i, arg := range v.Args {
			bits[i] = arg.Type.Wrap(args[i].table[lane])
		}
		return ir.Eval(v.Op, v.Type, v.Args[0].Type, bits[0], bits[1], bits[2])
	})
}

// separately applies an operation to the bases and to the tables.
func separately(op ir.Op, t ir.Type, x, y Shape) Shape {
	return tabulate(t, ir.Infer(op, t, x.base, y.base), len(x.table), func(lane int) int64 {
		return ir.Eval(op, ir.I64, ir.I64, x.table[lane], y.table[lane], 0)
	})
}

func infer(v *ir.Value, x, y, z Shape, firstUniform bool) Shape {
	t, last := v.Type, v.Args[len(v.Args)-1]
	switch {
	case t == ir.Bool:
	case v.Op == ir.Add, v.Op == ir.Sub:
		return separately(v.Op, t, x, y)
	case v.Op == ir.Mul && last.Op == ir.Const:
		return separately(ir.Mul, t, x, Shape{table: y.table, base: last.Known})
	case v.Op == ir.Shr && last.Op == ir.Const:
		if x = x.rebase(t); x.exact(t) && x.base.Ones&x.bits()&(1<<last.Imm-1) == 0 {
			return separately(ir.Shr, t, x, Shape{table: y.table, base: last.Known})
		}
	case v.Op == ir.And, v.Op == ir.Or, v.Op == ir.Xor:
		return bitwise(v, x, y)
	case v.Op == ir.Convert:
		from := last.Type
		if x = x.rebase(from); t.Size() <= from.Size() || x.exact(from) {
			return tabulate(t, ir.Infer(ir.Convert, t, x.base, x.base), len(x.table), func(lane int) int64 { return x.table[lane] })
		}
	case v.Op == ir.Select && firstUniform:
		return y.join(z, t)
	}
	return varying
}

// bits returns the bits that the table has in any lane.
func (s Shape) bits() (bits uint64) {
	for _, c := range s.table {
		bits |= uint64(c)
	}
	return bits
}

// rebase moves to the base as much of the table as its alignment allows.
func (s Shape) rebase(t ir.Type) Shape {
	shift := slices.Min(s.table) &^ (min(s.base.Alignment(), 1<<(t.Bits()-2)) - 1)
	if shift == 0 {
		return s
	}
	return tabulate(t, ir.Infer(ir.Add, t, s.base, point(t.Wrap(shift))), len(s.table), func(lane int) int64 { return s.table[lane] - shift })
}

// exact reports whether the sum of base and table never wraps around.
func (s Shape) exact(t ir.Type) bool {
	if int64(s.bits()) < 0 {
		return false
	}
	return s.base.Ones&s.bits() == 0 || s.base.Hi <= ir.Any(t).Hi-slices.Max(s.table) && (t != ir.U64 || s.base.Lo >= 0)
}

// bitwise handles the case in which no base has a bit that a table has.
func bitwise(v *ir.Value, x, y Shape) Shape {
	t, mask := v.Type, v.Args[1]
	x, y = x.rebase(t), y.rebase(t)
	if mask.Op == ir.Const {
		if low := int64(ir.Between(0, max(mask.Imm, 0)).Ones); v.Op == ir.And && mask.Imm > 0 { // higher bits do not carry down
			x = separately(ir.And, t, x, Shape{table: slices.Repeat([]int64{low}, len(x.table)), base: point(low)})
		}
		inTable := mask.Imm & int64(x.bits())
		y = Shape{table: slices.Repeat([]int64{inTable}, len(x.table)), base: point(mask.Imm &^ inTable)}
	}
	if bits := x.bits() | y.bits(); int64(bits) < 0 || (x.base.Ones|y.base.Ones)&bits != 0 {
		return varying
	}
	return separately(v.Op, t, x, y)
}

// join returns a shape that covers both, if all lanes choose between them alike.
func (s Shape) join(other Shape, t ir.Type) Shape {
	if s.Uniform() && other.Uniform() {
		return Shape{}
	}
	if t == ir.Bool || s.Offsets() == nil || !slices.Equal(s.Offsets(), other.Offsets()) {
		return varying
	}
	ones := s.base.Ones | other.base.Ones | uint64(other.table[0]-s.table[0])
	base := ir.Any(t)
	base.Ones &= ones | -ones
	if ones == 0 {
		base = point(0)
	}
	return Shape{table: s.table, base: base}
}
