// Package x86 turns instructions over any number of registers into a function in
// Go's assembly language. It knows no opcodes but moves: an instruction is a
// template of text (see [form]).
//
// Building shares equal instructions and lifts them out of loops. Printing drops
// the unused ones, allocates registers and spills.
package x86

import "slices"

// ISA is an instruction set, named as in package stub.
type ISA struct {
	Name    string
	Bytes   int64 // in a vector register
	Vectors int   // the number of those
}

// The instruction sets.
var (
	AVX2   = ISA{"AVX2", 32, 16}
	AVX512 = ISA{"AVX512", 64, 32}
)

// Class is a kind of register.
type Class uint8

// The classes. Only AVX512 has Mask.
const (
	Scalar Class = iota
	Vector
	Mask
	classes
)

// Frame is the register that points at what Reserve hands out. Since the stack
// may move at the start of any trip of a loop, no other may hold such an address.
// AX and DX are free for use within one template.
const Frame = "R13"

// Reg is a virtual register. Only a Variable is written more than once.
type Reg struct {
	Class Class
	id    int
	scope *Scope

	// A register with a home is never written, and can be read from there.
	home     string
	constant bool
	bits     int64 // of a constant, or of each element of a splat
	element  int64 // the size of those elements
}

// Depth is the number of scopes around the register's definition.
func (r *Reg) Depth() int { return r.scope.depth }

type kind uint8

const (
	compute kind = iota // may go if its result is unused
	effect
	move
	mark   // places a label
	jump   // to a label
	branch // to a label, if the condition holds after the text
)

type instruction struct {
	kind    kind
	text    string
	result  *Reg
	args    []*Reg
	place   *Place // nil if it touches no memory that can change
	label   *Label
	code    string // of a branch's condition
	cold    bool   // rarely reached; the code that a cold branch skips is too
	ordered bool   // it keeps its place
}

// Scope is a stretch of code whose start dominates the rest of it.
type Scope struct {
	parent     *Scope
	depth      int
	loop, cold bool
	ordered    bool
	closed     bool
	list       []instruction
	inner      []nested
	size       int // of the list and of the closed scopes inside
}

// Function is a function in the making.
type Function struct {
	ISA
	root, scope *Scope
	regs        []*Reg
	labels      int
	done        *Label
	computed    map[expression]*Reg
	homes       map[string]*Reg
	data        Data
	tables      []string // the symbols of data that templates name
	reserved    int64
}

type expression struct {
	text string
	args [4]*Reg
}

// NewFunction returns an empty function.
func NewFunction(isa ISA) *Function {
	root := &Scope{}
	return &Function{ISA: isa, root: root, scope: root, done: &Label{}, computed: map[expression]*Reg{}, homes: map[string]*Reg{}, data: Data{}}
}

func (f *Function) newReg(class Class, s *Scope) *Reg {
	r := &Reg{Class: class, id: len(f.regs), scope: s}
	f.regs = append(f.regs, r)
	return r
}

func (s *Scope) add(in instruction) {
	in.cold, in.ordered = s.cold, s.ordered
	s.list, s.size = append(s.list, in), s.size+1
}

// nested is a closed scope that comes before an instruction of the one around it.
type nested struct {
	before int
	*Scope
}

// appendTo appends the instructions of s and of the scopes inside it.
func (s *Scope) appendTo(list []instruction) []instruction {
	done := 0
	for _, inner := range s.inner {
		list, done = inner.appendTo(append(list, s.list[done:inner.before]...)), inner.before
	}
	return append(list, s.list[done:]...)
}

// Sees reports whether the registers hold their values at the current position.
func (f *Function) Sees(regs ...*Reg) bool {
	return !slices.ContainsFunc(regs, func(r *Reg) bool { return r.scope.closed || r.scope.depth > f.scope.depth })
}

// Pure computes a function of at most four registers, which must be harmless to
// compute early or in vain.
func (f *Function) Pure(class Class, text string, args ...*Reg) *Reg {
	e := expression{text: text}
	copy(e.args[:len(args)], args)
	if r := f.computed[e]; r != nil && f.Sees(r) {
		return r
	}
	depth := 0
	for _, arg := range args {
		depth = max(depth, arg.scope.depth)
	}
	at := f.scope
	for s := at; s.depth > depth && !s.cold; s = s.parent {
		if s.loop {
			at = s.parent
		}
	}
	r := f.newReg(class, at)
	at.add(instruction{kind: compute, text: text, result: r, args: args})
	f.computed[e] = r
	return r
}

// Read computes, just here, a value that has no other effect.
func (f *Function) Read(class Class, text string, args ...*Reg) *Reg {
	r := f.newReg(class, f.scope)
	f.scope.add(instruction{kind: compute, text: text, result: r, args: args, place: anywhere})
	return r
}

// Do adds an instruction that has an effect and no result.
func (f *Function) Do(text string, args ...*Reg) {
	f.scope.add(instruction{kind: effect, text: text, args: args, place: anywhere})
}

// Update adds an instruction that has an effect and a scalar result.
func (f *Function) Update(text string, args ...*Reg) *Reg {
	r := f.newReg(Scalar, f.scope)
	f.scope.add(instruction{kind: effect, text: text, result: r, args: args, place: anywhere})
	return r
}

// Variable returns a register that starts as first, and that Set can change. Pure
// must not see it both before and after a Set, unless a jump follows the Set.
func (f *Function) Variable(first *Reg) *Reg {
	r := f.newReg(first.Class, f.scope)
	f.Set(r, first)
	return r
}

// Unset returns a Variable that every path must Set before it is used.
func (f *Function) Unset(class Class) *Reg { return f.newReg(class, f.scope) }

// Set assigns to a Variable.
func (f *Function) Set(variable, value *Reg) {
	if variable != value {
		f.scope.add(instruction{kind: move, result: variable, args: []*Reg{value}})
	}
}

// Reserve returns the offset from Frame of size bytes, aligned for any vector.
// A vector's length before and after them can be read too.
func (f *Function) Reserve(size int64) int64 {
	at := f.reserved
	f.reserved += (size + 63) &^ 63
	return at
}

// Scope returns the current scope.
func (f *Function) Scope() *Scope { return f.scope }

// In makes build add its instructions to an open scope, ahead of what is open
// inside that. Cold code keeps them to itself.
func (f *Function) In(s *Scope, build func()) {
	here := f.scope
	if !here.cold {
		f.scope = s
	}
	build()
	f.scope = here
}
