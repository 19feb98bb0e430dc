package lower

import (
	"encoding/binary"
	"go/token"
	"go/types"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// object is a variable or a data gear. A variable starts as cells, whose values
// the interpreter tracks. If it turns out to need an address, because of a
// run-time index or because threads share it, compilation starts again with the
// variable in a buffer.
type object struct {
	name    string
	t       types.Type
	origin  origin
	born    int
	shared  bool // declared in a block kernel, outside its phases
	table   bool // a package-level variable: cells, and a buffer once one is needed
	gone    bool // declared in a branch that has since merged with another
	retired bool // its buffer has passed to another variable
	cells   map[int64]*cell
	buffer  *ir.Buffer
}

// origin identifies a variable across attempts.
type origin struct {
	pos  token.Pos
	path uint64
}

// cell holds the current value of one leaf.
type cell struct {
	leaf
	born int
}

// change is an entry of the log that undoes assignments.
type change struct {
	cell *cell
	old  leaf
}

// place is a typed location.
type place struct {
	object *object
	offset *ir.Value
	t      types.Type
}

func (p place) pointer() value { return value{{object: p.object}, {v: p.offset}} }

// declare creates a zeroed variable.
func (l *lowerer) declare(name string, t types.Type, pos token.Pos) *object {
	l.births++
	o := &object{name: name, t: t, origin: origin{pos, l.call.path}, born: l.births, shared: l.Blocks && l.thread == nil}
	l.objects = append(l.objects, o)
	if !plain(t) {
		l.layout(t)
	} else if l.inMemory[o.origin] {
		l.allocate(o)
		l.Zero(o.buffer)
	}
	return o
}

// kind is what variables must have in common to take turns in one buffer.
type kind struct {
	pos    token.Pos
	size   int64
	shared bool
}

// allocate gives o the buffer of the last variable from the same declaration, so
// that unrolling and inlining do not multiply memory. If that variable turns out
// to be used again, compilation starts over with the two apart.
func (l *lowerer) allocate(o *object) {
	k := kind{o.origin.pos, sizes.Sizeof(o.t), o.shared}
	if last := l.owners[k]; last != nil && !l.apart[k.pos] {
		o.buffer, last.retired, l.oldestRetired = last.buffer, true, min(l.oldestRetired, last.born)
	} else {
		o.buffer = &ir.Buffer{Name: o.name, Space: ir.Local, Size: k.size, Pos: l.program.Fset.Position(k.pos)}
	}
	if l.owners[k] = o; o.shared {
		o.buffer.Space = ir.Shared
	}
}

// hidden creates a variable that the source does not name.
func (l *lowerer) hidden(v *ir.Value) *cell {
	l.births++
	return &cell{leaf{v: v}, l.births}
}

func (l *lowerer) whole(o *object) place { return place{o, l.Int(0), o.t} }

// temporary gives a value an address.
func (l *lowerer) temporary(v value, t types.Type, pos token.Pos) place {
	p := l.whole(l.declare("temporary", t, pos))
	l.store(p, v)
	return p
}

// target returns the place of type t that a pointer or slice starts at.
func (l *lowerer) target(v value, t types.Type) place {
	switch ref := v[refLeaf]; {
	case ref.mixed:
		l.refuse("which array this refers to depends on a run-time condition; branch around the access, or choose an offset into one array")
	case ref.object == nil:
		l.refuse("this slice or pointer is nil; make it refer to a parameter or a variable")
	case ref.object.gone:
		l.refuse("%s is used after the branch or loop that declared it; declare it further out", ref.object.name)
	}
	return place{v[refLeaf].object, v[offsetLeaf].v, t}
}

func (l *lowerer) element(p place, i *ir.Value, t types.Type) place {
	return place{p.object, l.Binary(ir.Add, p.offset, l.With(ir.Mul, i, sizes.Sizeof(t))), t}
}

func (l *lowerer) cell(o *object, offset int64, t ir.Type) *cell {
	c := o.cells[offset]
	if c == nil {
		if o.cells == nil {
			o.cells = map[int64]*cell{}
		}
		c = &cell{l.zeroLeaf(t), o.born}
		o.cells[offset] = c
	}
	return c
}

func (l *lowerer) set(c *cell, to leaf) {
	if c.leaf != to {
		l.trail = append(l.trail, change{c, c.leaf})
		c.leaf = to
	}
}

// undo takes back the assignments after the first n.
func (l *lowerer) undo(n int) {
	for i := len(l.trail) - 1; i >= n; i-- {
		l.trail[i].cell.leaf = l.trail[i].old
	}
	l.trail = l.trail[:n]
}

// needMemory starts again unless o has a buffer.
func (l *lowerer) needMemory(o *object) {
	switch {
	case o.retired:
		l.apart[o.origin.pos] = true
		panic(restart{})
	case o.buffer != nil:
	case o.table:
		o.buffer = l.tableBuffer(o)
	case !plain(o.t):
		l.refuse("%s holds slices, pointers or functions, so it cannot take a run-time index or be set by a thread; keep those in a variable of their own", o.name)
	default:
		l.inMemory[o.origin] = true
		panic(restart{})
	}
}

func (l *lowerer) load(p place) value {
	slots := l.layout(p.t)
	v := make(value, len(slots))
	l.call.reads = append(l.call.reads, p)
	offset, fixed := l.Constant(p.offset)
	if fixed && (p.object.buffer == nil || p.object.table) {
		for i, s := range slots {
			v[i] = l.cell(p.object, offset+s.offset, s.t).leaf
		}
		return v
	}
	l.needMemory(p.object)
	site := l.site("")
	for i, s := range slots {
		at := l.With(ir.Add, p.offset, s.offset)
		if s.t == ir.Bool {
			v[i].v = l.nonZero(l.Load(ir.U8, p.object.buffer, at, site))
		} else {
			v[i].v = l.Load(s.t, p.object.buffer, at, site)
		}
	}
	return v
}

func (l *lowerer) nonZero(v *ir.Value) *ir.Value {
	return l.Not(l.Compare(ir.Eq, v, l.Const(v.Type, 0)))
}

func (l *lowerer) store(p place, v value) {
	o, slots := p.object, l.layout(p.t)
	l.checkOrderOfStore(p)
	offset, fixed := l.Constant(p.offset)
	byThread := o.shared && l.thread != nil
	if fixed && o.buffer == nil && !byThread {
		for i, s := range slots {
			l.set(l.cell(o, offset+s.offset, s.t), v[i])
		}
		return
	}
	if _, scalar := o.t.Underlying().(*types.Basic); scalar && byThread {
		if _, alone := l.Constant(l.thread); !alone {
			l.refuse("several threads may assign %s at once; declare it inside the phase, give each thread an element of an array, "+
				"use an atomic, or assign under if t == 0", o.name)
		}
	}
	l.needMemory(o)
	site := l.site("")
	for i, s := range slots {
		stored := v[i].v
		if s.t == ir.Bool {
			stored = l.Select(stored, l.Const(ir.U8, 1), l.Const(ir.U8, 0))
		}
		l.Store(o.buffer, l.With(ir.Add, p.offset, s.offset), stored, site)
	}
}

// table evaluates a package-level variable that nothing changes.
func (l *lowerer) table(v *types.Var) *object {
	if o := l.tables[v]; o != nil {
		return o
	}
	if !plain(v.Type()) {
		l.refuse("the global variable %s holds more than numbers; pass it as a parameter, or make it an array", v.Name())
	}
	init, err := l.program.Initializer(v, l.pos)
	if err != nil {
		panic(err)
	}
	o := &object{name: v.Name(), t: v.Type(), table: true, origin: origin{pos: v.Pos()}}
	var leaves value
	l.within(l.program.Decl(v), func() { leaves = l.valueAs(init, o.t) })
	for i, s := range l.layout(o.t) {
		if leaves[i].v.Op != ir.Const {
			l.refuse("the value of %s is not known while compiling; mark a long loop that fills it //gears:unroll, or pass it as a parameter", v.Name())
		}
		l.cell(o, s.offset, s.t).leaf = leaves[i]
	}
	l.tables[v] = o
	return o
}

func (l *lowerer) within(d *source.Decl, evaluate func()) {
	l.reach(d)
	l.call = &call{caller: l.call, decl: d, info: d.Pkg.TypesInfo, at: l.pos, vars: map[types.Object]*object{}}
	evaluate()
	l.pos, l.call = l.call.at, l.call.caller
}

func (l *lowerer) tableBuffer(o *object) *ir.Buffer {
	data := make([]byte, sizes.Sizeof(o.t))
	for offset, c := range o.cells {
		copy(data[offset:], binary.LittleEndian.AppendUint64(nil, uint64(c.v.Imm))[:c.v.Type.Size()])
	}
	return &ir.Buffer{Name: o.name, Space: ir.Table, Size: int64(len(data)), Data: data, Pos: l.program.Fset.Position(o.origin.pos)}
}
