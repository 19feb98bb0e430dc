package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

var sizes = types.SizesFor("gc", "amd64")

// maxLeaves bounds the values that are handled whole.
const maxLeaves = 4096

// A value is a Go value, split into leaves in the order of its layout.
type value []leaf

// leaf is a scalar, or what a slice, pointer or function value refers to.
type leaf struct {
	v      *ir.Value
	object *object
	fn     *function
	mixed  bool // the reference depends on a run-time condition
}

// slot is the place of a leaf in its type. References have type Void.
type slot struct {
	offset int64
	t      ir.Type
}

// The leaves of a slice. A pointer has the first two.
const (
	refLeaf = iota
	offsetLeaf
	lenLeaf
	capLeaf
	sliceLeaves
)

func scalars(values ...*ir.Value) value {
	leaves := make(value, len(values))
	for i, v := range values {
		leaves[i].v = v
	}
	return leaves
}

var scalarTypes = map[types.BasicKind]ir.Type{
	types.Bool: ir.Bool, types.Float32: ir.F32, types.Float64: ir.F64,
	types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64, types.Int: ir.I64,
	types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64, types.Uint: ir.U64, types.Uintptr: ir.U64,
	types.Complex64: ir.F32, types.Complex128: ir.F64,
}

// layout lists the leaves of a type, and refuses the types that kernels lack.
func (l *lowerer) layout(t types.Type) []slot {
	slots, ok := l.layouts[t]
	if !ok {
		slots = l.newLayout(t)
		l.layouts[t] = slots
	}
	return slots
}

func (l *lowerer) newLayout(t types.Type) (slots []slot) {
	add := func(part types.Type, offset int64) {
		for _, s := range l.layout(part) {
			slots = append(slots, slot{offset + s.offset, s.t})
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		scalar, ok := scalarTypes[u.Kind()]
		if !ok {
			l.refuse("kernels have no values of type %s; use numbers, and []byte for text", t)
		}
		if u.Info()&types.IsComplex != 0 {
			return []slot{{0, scalar}, {scalar.Size(), scalar}}
		}
		return []slot{{0, scalar}}
	case *types.Array:
		if n := int64(len(l.layout(u.Elem()))); u.Len() > maxLeaves || n*u.Len() > maxLeaves {
			l.refuse("%s is too large to use as a value; use a pointer to it, or a slice of it", t)
		}
		for i := range u.Len() {
			add(u.Elem(), i*sizes.Sizeof(u.Elem()))
		}
	case *types.Struct:
		for i, offset := range fieldOffsets(u) {
			add(u.Field(i).Type(), offset)
		}
	case *types.Slice: // These leaves never reach memory, so their offsets need only differ.
		return []slot{{0, ir.Void}, {1, ir.I64}, {2, ir.I64}, {3, ir.I64}}
	case *types.Pointer:
		return []slot{{0, ir.Void}, {1, ir.I64}}
	case *types.Signature:
		return []slot{{0, ir.Void}}
	case *types.Map:
		l.refuse("kernels have no maps; use an array or a slice parameter as a table")
	case *types.Chan:
		l.refuse("kernels have no channels; pass data between gears in data gears")
	default:
		l.refuse("kernels have no interface values; use a type parameter or a concrete type")
	}
	return slots
}

func fieldOffsets(s *types.Struct) []int64 { return sizes.Offsetsof(slices.Collect(s.Fields())) }

// plain reports whether a type holds only numbers and bools, so that it can be in memory.
func plain(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return scalarTypes[u.Kind()] != ir.Void
	case *types.Array:
		return plain(u.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !plain(f.Type()) })
	}
	return false
}

func (l *lowerer) zeroLeaf(t ir.Type) leaf {
	if t == ir.Void {
		return leaf{}
	}
	return leaf{v: l.Const(t, 0)}
}

func (l *lowerer) zero(t types.Type) value {
	v := make(value, len(l.layout(t)))
	for i, s := range l.layout(t) {
		v[i] = l.zeroLeaf(s.t)
	}
	return v
}

// field returns the leaves of field i of a struct value.
func (l *lowerer) field(v value, s *types.Struct, i int) value {
	for j := range i {
		v = v[len(l.layout(s.Field(j).Type())):]
	}
	return v[:len(l.layout(s.Field(i).Type()))]
}

// GearsName returns the name of a type that package gears declares, or "".
func GearsName(t types.Type) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != source.GearsPath {
		return ""
	}
	return named.Obj().Name()
}

func (l *lowerer) typeOf(e ast.Expr) types.Type {
	return l.concrete(types.Default(l.call.info.TypeOf(e)))
}

// concrete replaces the type parameters of the current call in t.
func (l *lowerer) concrete(t types.Type) types.Type {
	if len(l.call.typeArgs) == 0 {
		return t
	}
	return l.substitute(t)
}

func (l *lowerer) substitute(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return l.call.typeArgs[t]
	case *types.Pointer:
		return types.NewPointer(l.substitute(t.Elem()))
	case *types.Slice:
		return types.NewSlice(l.substitute(t.Elem()))
	case *types.Array:
		return types.NewArray(l.substitute(t.Elem()), t.Len())
	case *types.Struct:
		var fields []*types.Var
		for f := range t.Fields() {
			fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), l.substitute(f.Type()), f.Embedded()))
		}
		return types.NewStruct(fields, nil)
	case *types.Named:
		return l.substituteNamed(t)
	}
	return t
}

func (l *lowerer) substituteNamed(t *types.Named) types.Type {
	// A type declared in a generic function may use its type parameters, and has no methods.
	if obj := t.Obj(); obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() && l.call.decl.Node.Pos() < obj.Pos() && obj.Pos() < l.call.decl.Node.End() {
		if l.expanding[t] {
			l.refuse("the type %s refers to itself; link elements by their indices", obj.Name())
		}
		l.expanding[t] = true
		defer delete(l.expanding, t)
		return l.substitute(t.Underlying())
	}
	if t.TypeArgs().Len() == 0 {
		return t
	}
	instance, err := types.Instantiate(l.instances, t.Origin(), l.concreteList(t.TypeArgs()), false)
	if err != nil {
		l.refuse("%v", err)
	}
	return instance
}

func (l *lowerer) concreteList(list *types.TypeList) (args []types.Type) {
	for t := range list.Types() {
		args = append(args, l.concrete(t))
	}
	return args
}
