package lower

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

var floatOperations = map[string]ir.Op{
	"FMA": ir.FMA, "Sqrt": ir.Sqrt, "Abs": ir.Abs, "Floor": ir.Floor, "Ceil": ir.Ceil, "Trunc": ir.Trunc, "RoundToEven": ir.RoundEven,
}

var bitcasts = map[string]ir.Type{"Float32bits": ir.U32, "Float32frombits": ir.F32, "Float64bits": ir.U64, "Float64frombits": ir.F64}

// intrinsic compiles the functions that are known by name.
func (l *lowerer) intrinsic(f *function, args []value) (results []value, ok bool) {
	name := f.named.Name()
	switch path := f.named.Pkg().Path(); path {
	case source.GearsPath:
		if name == "Sum" || name == "Min" || name == "Max" {
			return nil, false
		}
		return l.gearsFunction(f, args), true
	case "cmp":
		if x, y := args[0][0].v, args[len(args)-1][0].v; name == "Less" {
			return []value{scalars(l.less(x, y))}, true
		} else if name == "Compare" {
			return []value{scalars(l.Select(l.less(x, y), l.Int(-1), l.Select(l.less(y, x), l.Int(1), l.Int(0))))}, true
		}
	case "math/bits":
		for _, v := range l.bitsFunction(name, firstLeaves(args)) {
			results = append(results, scalars(v))
		}
		return results, results != nil
	case "math", source.MathPath:
		if v := l.floatFunction(name, firstLeaves(args)); v != nil && f.signature.Recv() == nil {
			return []value{scalars(v)}, true
		}
		if path == "math" {
			return l.invoke(l.mathFunction(name), args), true
		}
	}
	return nil, false
}

// less is cmp.Less, which puts NaN first.
func (l *lowerer) less(x, y *ir.Value) *ir.Value {
	onlyFirstIsNaN := l.Binary(ir.And, l.Not(l.Compare(ir.Eq, x, x)), l.Compare(ir.Eq, y, y))
	return l.Binary(ir.Or, onlyFirstIsNaN, l.Compare(ir.Lt, x, y))
}

func firstLeaves(args []value) (first []*ir.Value) {
	for _, arg := range args {
		if len(arg) > 0 {
			first = append(first, arg[0].v)
		}
	}
	return first
}

// mathFunction returns the float64 form of a function of gmath.
func (l *lowerer) mathFunction(name string) *function {
	fn, ok := l.program.Math.Scope().Lookup(name).(*types.Func)
	if !ok {
		l.refuse("math.%s has no counterpart in gmath, which kernels use so that every device gives the same bits; write it in Go from those that have", name)
	}
	return l.function(fn, []types.Type{types.Typ[types.Float64]})
}

func (l *lowerer) floatFunction(name string, args []*ir.Value) *ir.Value {
	if op, ok := floatOperations[name]; ok {
		return l.Apply(op, args[0].Type, args...)
	}
	if t, ok := bitcasts[name]; ok {
		return l.Apply(ir.Bitcast, t, args[0])
	}
	if name != "Copysign" {
		return nil
	}
	t := args[0].Type
	sign := int64(1) << (t.Bits() - 1)
	magnitude := l.With(ir.And, l.Apply(ir.Bitcast, t.Unsigned(), args[0]), ^sign)
	return l.Apply(ir.Bitcast, t, l.Binary(ir.Or, magnitude, l.With(ir.And, l.Apply(ir.Bitcast, t.Unsigned(), args[1]), sign)))
}

func (l *lowerer) bitsFunction(name string, args []*ir.Value) []*ir.Value {
	x := args[0]
	t, wide := x.Type, x
	if t.Size() < 4 {
		wide = l.Convert(ir.U32, x)
	}
	count := func(op ir.Op, v *ir.Value) *ir.Value { return l.Convert(ir.I64, l.Apply(op, v.Type, v)) }
	var result *ir.Value
	switch strings.TrimSuffix(name, strconv.FormatInt(t.Bits(), 10)) {
	case "OnesCount":
		result = count(ir.PopCount, wide)
	case "Len":
		result = l.Binary(ir.Sub, l.Int(wide.Type.Bits()), count(ir.Leading, wide))
	case "LeadingZeros":
		result = l.With(ir.Sub, count(ir.Leading, wide), wide.Type.Bits()-t.Bits())
	case "TrailingZeros":
		result = l.With(ir.Min, count(ir.Leading, l.Apply(ir.Reverse, wide.Type, wide)), t.Bits())
	case "Reverse":
		result = l.Convert(t, l.With(ir.Shr, l.Apply(ir.Reverse, wide.Type, wide), wide.Type.Bits()-t.Bits()))
	case "ReverseBytes":
		result = l.Const(t, 0)
		for at := int64(0); at < t.Bits(); at += 8 {
			result = l.Binary(ir.Or, result, l.With(ir.Shl, l.With(ir.And, l.With(ir.Shr, x, at), 0xff), t.Bits()-8-at))
		}
	case "RotateLeft":
		n := l.Convert(ir.U32, l.With(ir.And, args[1], t.Bits()-1))
		result = l.Binary(ir.Or, l.Binary(ir.Shl, x, n), l.Binary(ir.Shr, x, l.Binary(ir.Sub, l.Const(ir.U32, t.Bits()), n)))
	case "Mul":
		return l.wideProduct(x, args[1])
	case "Add":
		return l.carry(ir.Add, x, args[1], args[2])
	case "Sub":
		return l.carry(ir.Sub, x, args[1], args[2])
	default:
		return nil
	}
	return []*ir.Value{result}
}

func (l *lowerer) wideProduct(x, y *ir.Value) []*ir.Value {
	if x.Type == ir.U64 {
		return []*ir.Value{l.Binary(ir.MulHigh, x, y), l.Binary(ir.Mul, x, y)}
	}
	product := l.Binary(ir.Mul, l.Convert(ir.U64, x), l.Convert(ir.U64, y))
	return []*ir.Value{l.Convert(ir.U32, l.With(ir.Shr, product, 32)), l.Binary(ir.Mul, x, y)}
}

// carry adds or subtracts y and then in, and also returns whether either step wrapped.
func (l *lowerer) carry(op ir.Op, x, y, in *ir.Value) []*ir.Value {
	wrapped := l.Const(ir.Bool, 0)
	for _, operand := range []*ir.Value{y, in} {
		result := l.Binary(op, x, operand)
		if op == ir.Add {
			wrapped = l.Binary(ir.Or, wrapped, l.Compare(ir.Lt, result, x))
		} else {
			wrapped = l.Binary(ir.Or, wrapped, l.Compare(ir.Lt, x, operand))
		}
		x = result
	}
	return []*ir.Value{x, l.Select(wrapped, l.Const(x.Type, 1), l.Const(x.Type, 0))}
}

func receiverName(fn *types.Func) string {
	if receiver := fn.Signature().Recv(); receiver != nil {
		return GearsName(receiver.Type())
	}
	return ""
}

// The leaves of a gears.Grid and, after those, of a gears.Volume.
const (
	widthLeaf = sliceLeaves + iota
	heightLeaf
	rowStrideLeaf
	depthLeaf
	planeStrideLeaf
)

func (l *lowerer) gearsFunction(f *function, args []value) []value {
	name, receiver := f.named.Name(), receiverName(f.named)
	if update, ok := strings.CutPrefix(name, "Atomic"); ok {
		return []value{l.atomic(ir.Update(update), f.typeArgs[f.signature.TypeParams().At(0)], args)}
	}
	switch receiver {
	case "Grid", "Volume":
		return l.viewMethod(name, f.typeArgs[f.signature.RecvTypeParams().At(0)], args[0], args[1:])
	case "Block":
		l.refuse("Threads opens a phase; write for t := range b.Threads(n)")
	}
	l.refuse("%s is not available in kernels; call it where the gear is spawned, and pass what the kernel needs", f.named.FullName())
	return nil
}

var updates = map[ir.Update]ir.Op{
	ir.AtomicAdd: ir.Add, ir.AtomicMin: ir.Min, ir.AtomicMax: ir.Max, ir.AtomicAnd: ir.And, ir.AtomicOr: ir.Or, ir.AtomicXor: ir.Xor,
}

func (l *lowerer) atomic(update ir.Update, t types.Type, args []value) value {
	if l.Blocks && l.thread == nil {
		l.refuse("an atomic outside a phase has no thread to run it; put it in for range b.Threads(1)")
	}
	p := l.target(args[0], t)
	operands := []*ir.Value{args[len(args)-1][0].v}
	if update == ir.AtomicCompareAndSwap {
		operands = append(operands, args[1][0].v)
	}
	if b := p.object.buffer; p.object.shared || b != nil && b.Space == ir.Global {
		l.needMemory(p.object)
		return scalars(l.Atomic(update, p.object.buffer, p.offset, l.site(""), operands...))
	}
	// No other thread can see the variable.
	old, next := l.load(p), operands[0]
	if op, ok := updates[update]; ok {
		next = l.Binary(op, old[0].v, next)
	} else if update == ir.AtomicCompareAndSwap {
		next = l.Select(l.Compare(ir.Eq, old[0].v, operands[1]), next, old[0].v)
	}
	l.store(p, scalars(next))
	return old
}

func (l *lowerer) viewMethod(name string, elem types.Type, view value, args []value) []value {
	// step moves the start of the view along one dimension.
	step := func(coordinate value, size int, stride *ir.Value) place {
		l.checkIndex(coordinate[0].v, view[size].v)
		p := l.element(l.target(view, elem), l.Binary(ir.Mul, coordinate[0].v, stride), elem)
		view = append(p.pointer(), view[lenLeaf:]...)
		return p
	}
	switch name {
	case "Width", "Height", "Depth":
		return []value{{view[map[string]int{"Width": widthLeaf, "Height": heightLeaf, "Depth": depthLeaf}[name]]}}
	case "Plane":
		step(args[0], depthLeaf, view[planeStrideLeaf].v)
		return []value{view[:depthLeaf]}
	case "Row":
		return []value{append(step(args[0], heightLeaf, view[rowStrideLeaf].v).pointer(), view[widthLeaf], view[widthLeaf])}
	}
	if len(view) > depthLeaf {
		step(args[2], depthLeaf, view[planeStrideLeaf].v)
	}
	step(args[1], heightLeaf, view[rowStrideLeaf].v)
	p := step(args[0], widthLeaf, l.Int(1))
	if name == "At" {
		return []value{l.load(p)}
	}
	l.store(p, args[len(args)-1])
	return nil
}
