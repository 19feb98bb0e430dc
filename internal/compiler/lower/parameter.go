//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"fmt"
	"go/types"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// Binding says how a stub gets one argument of the gear from its parameters.
type Binding struct {
	Param int    // the position of the kernel's parameter
	Path  string // selects a part of it, as in ".X"
	Part  Part
	Word  int // for Words: which eight bytes
}

// Part is an aspect of a parameter.
type Part uint8

// The parts.
const (
	Words Part = iota // of plain data, as it lies in memory
	Data
	Length
	Width
	Height
	Depth
	Rows // of all planes, for a Grid
	PlaneStride
)

// maxArgs keeps a launch's parameters under the 4 KiB that every GPU takes.
const maxArgs = 480

func (l *lowerer) begin(name string, blocks bool) {
	if l.Builder = ir.NewBuilder(ir.NewKernel(name, blocks)); blocks {
		l.LimitExtent(ir.MaxSide)
	}
}

// parameters starts the kernel, or the block kernel around it, and returns the
// arguments of its function.
func (l *lowerer) parameters(k *source.Kernel, instance source.Instance, name string, inBlocks bool) []value {
	params, first := k.Func.Signature().Params(), ""
	if params.Len() > 0 {
		first = GearsName(params.At(0).Type())
	}
	if first != "Index" && first != "Block" {
		l.refuse("the first parameter of a kernel is a gears.Index or a gears.Block; add one")
	}
	if first == "Block" && k.Operator != nil {
		l.refuse("only the indices of a kernel can reduce; let each block store its result, and reduce those")
	}
	l.begin(name, first == "Block" || inBlocks)
	args := []value{scalars(l.Index[:]...)}
	for i := 1; i < params.Len(); i++ {
		param := params.At(i)
		l.pos = param.Pos()
		if choice, ok := instance.Find(param.Name()); ok {
			args = append(args, scalars(l.Int(choice.Value)))
		} else {
			args = append(args, l.parameter(param.Name(), Binding{Param: i}, l.concrete(param.Type())))
		}
		if len(l.Args) > maxArgs {
			l.refuse("the parameters take more than %d words; pass large values by pointer", maxArgs)
		}
	}
	return args
}

func (l *lowerer) bind(b Binding, part Part, known ir.Known) *ir.Value {
	b.Part = part
	l.bindings = append(l.bindings, b)
	return l.AddScalar(ir.I64, known)
}

func (l *lowerer) parameter(name string, b Binding, t types.Type) (v value) {
	if plain(t) {
		return l.plainParameter(b, t)
	}
	switch GearsName(t) {
	case "Grid":
		return l.dataParameter(name, b, types.Unalias(t).(*types.Named).TypeArgs().At(0), 2)
	case "Volume":
		return l.dataParameter(name, b, types.Unalias(t).(*types.Named).TypeArgs().At(0), 3)
	}
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		switch GearsName(p.Elem()) {
		case "Array":
			l.refuse("the stub takes the gears.Array, and the kernel its elements; declare %s as a slice, a gears.Grid or a gears.Volume", name+b.Path)
		case "Value":
			l.refuse("the stub takes the gears.Value, and the kernel what it holds; declare %s as a pointer to that", name+b.Path)
		}
	}
	l.layout(t)
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return l.dataParameter(name, b, u.Elem(), 1)
	case *types.Pointer:
		return l.dataParameter(name, b, u.Elem(), 0)
	case *types.Struct:
		for f := range u.Fields() {
			v = append(v, l.parameter(name, Binding{Param: b.Param, Path: b.Path + "." + f.Name()}, f.Type())...)
		}
	case *types.Array:
		for i := range u.Len() {
			v = append(v, l.parameter(name, Binding{Param: b.Param, Path: fmt.Sprintf("%s[%d]", b.Path, i)}, u.Elem())...)
		}
	default:
		l.refuse("a kernel cannot take a function; write a kernel for each function, and let them call one helper")
	}
	return v
}

func (l *lowerer) plainParameter(b Binding, t types.Type) (v value) {
	words := make([]*ir.Value, (sizes.Sizeof(t)+7)/8)
	for _, s := range l.layout(t) {
		b.Word = int(s.offset / 8)
		if words[b.Word] == nil {
			words[b.Word] = l.bind(b, Words, ir.Any(ir.I64))
		}
		bits := l.With(ir.Shr, words[b.Word], s.offset%8*8)
		switch {
		case s.t == ir.Bool:
			bits = l.nonZero(l.Convert(ir.U8, bits))
		case s.t.Float():
			bits = l.Apply(ir.Bitcast, s.t, l.Convert(s.t.Unsigned(), bits))
		default:
			bits = l.Convert(s.t, bits)
		}
		v = append(v, leaf{v: bits})
	}
	return v
}

func (l *lowerer) dataParameter(name string, b Binding, elem types.Type, rank int) value {
	if !plain(elem) {
		l.refuse("the elements of %s hold more than numbers and bools; flatten them into one array, or use a gears.Grid", name+b.Path)
	}
	b.Part = Data
	l.bindings = append(l.bindings, b)
	buffer := l.AddBuffer(name+b.Path, sizes.Sizeof(elem))
	v := place{&object{name: buffer.Name, t: elem, buffer: buffer}, l.Int(0), elem}.pointer()
	size := func(part Part) *ir.Value {
		if part == Length || part == PlaneStride {
			return l.bind(b, part, ir.Between(0, ir.MaxLength))
		}
		l.LimitExtent(ir.MaxSide)
		return l.bind(b, part, ir.Between(0, ir.MaxSide))
	}
	switch rank {
	case 0:
		return v
	case 1:
		buffer.Dims = []*ir.Value{size(Length)}
		return append(v, scalars(buffer.Dims[0], buffer.Dims[0])...)
	}
	// The sides come first: package stub finds them there.
	for _, side := range map[int][]Part{2: {Width, Rows}, 3: {Width, Height, Depth}}[rank] {
		buffer.Dims = append(buffer.Dims, size(side))
	}
	buffer.Strides = []*ir.Value{size(Width)}
	v = append(v, scalars(l.Int(0), l.Int(0), buffer.Dims[0], buffer.Dims[1], buffer.Strides[0])...)
	if rank == 3 {
		buffer.Strides = append(buffer.Strides, size(PlaneStride))
		v = append(v, scalars(buffer.Dims[2], buffer.Strides[1])...)
	}
	return v
}
