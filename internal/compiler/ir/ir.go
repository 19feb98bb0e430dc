// Package ir is the typed intermediate form of a kernel, which every back end
// reads.
//
// It is SSA over scalars with structured control flow. Calls are inlined and
// aggregates are split before it is built, and memory is a set of buffers
// addressed in bytes. A value is visible to what follows it in its own list,
// nested lists included. Every nested list but a phase's ends in a terminator,
// so a vector back end can keep one mask for each open Block or Loop.
//
// Pure operations are total: they give the same bits on every back end for all
// operands, except that a Check must rule out a zero divisor.
package ir

import (
	"go/token"

	"github.com/gogears/gogears/gears/stub"
)

// Op is an operation. The comments show printed forms.
type Op uint8

// Operations that stand in no list and are visible everywhere, or are defined
// by the instruction whose Results hold them.
const (
	Const  Op = iota // 7
	Param            // arg2: the scalar word at position Imm
	Index            // index.x: coordinate Imm of the index, or of the block
	Result           // v1: a result of Block or LoadWide, a Loop's variable, a Phase's thread

	Add       // v3 = add v1, v2
	Sub       // v3 = sub v1, v2
	Mul       // v3 = mul v1, v2: never fused with an add
	MulHigh   // v3 = mulhigh v1, v2: the upper half of a u64 product
	Div       // v3 = div v1, v2: MinInt / -1 wraps
	Rem       // v3 = rem v1, v2
	And       // v3 = and v1, v2: integers or bools
	Or        // v3 = or v1, v2
	Xor       // v3 = xor v1, v2
	Shl       // v3 = shl v1, v2: the count is a u32 of any size
	Shr       // v3 = shr v1, v2
	Min       // v3 = min v1, v2: Go's, so NaN wins
	Max       // v3 = max v1, v2
	Eq        // v3 = eq v1, v2
	Lt        // v3 = lt v1, v2: never of u64
	Le        // v3 = le v1, v2: floats only
	Below     // v3 = below v1, v2: unsigned less-than of two i64
	Not       // v2 = not v1: bools only
	Neg       // v2 = neg v1: floats only, as are the next seven
	Abs       // v2 = abs v1
	Sqrt      // v2 = sqrt v1
	Floor     // v2 = floor v1
	Ceil      // v2 = ceil v1
	Trunc     // v2 = trunc v1
	RoundEven // v2 = roundeven v1
	FMA       // v4 = fma v1, v2, v3
	PopCount  // v2 = popcount v1: u32 or u64, as are the next two
	Leading   // v2 = leading v1: the number of leading zeros
	Reverse   // v2 = reverse v1
	Select    // v4 = select v1, v2, v3
	Convert   // v2 = convert v1: a float saturates into an integer
	Bitcast   // v2 = bitcast v1

	Load      // v2 = load a+8 v1: at byte v1 + Imm of Buffer
	Store     // store a+8 v1, v2
	Atomic    // v3 = atomic a+8 v1, v2: applies Update; a third operand is the expected value
	LoadWide  // v2, v3 = loadwide a+8 v1: consecutive values, aligned to their total size
	StoreWide // storewide a+8 v1, v2, v3
	Zero      // zero a
	Check     // check v1, v2, v3: unless v1 holds, fails at Site and reports v2 and v3
	Barrier   // barrier: placed for a GPU only

	If    // if v1 { ... }: the body never falls out
	Block // v1 = block { ... }: a Jump to it leaves it, and gives its results
	Phase // v1 = phase 256 { ... }: the body runs once for each of Imm threads
	Loop  // v2 = loop v1 { ... }: a Jump to it starts the next trip; it never falls out
	Jump  // jump L1 v1
	Fail  // fail v1, v2
)

// Pure reports whether the operation computes a value from its operands alone.
func (op Op) Pure() bool { return op >= Add && op <= Bitcast }

// Terminates reports whether control never reaches the next instruction.
func (op Op) Terminates() bool { return op >= Loop }

// Accesses reports whether the operation touches its Buffer.
func (op Op) Accesses() bool { return op >= Load && op <= Zero }

// Reads reports whether the operation reads its Buffer.
func (op Op) Reads() bool { return op == Load || op == LoadWide || op == Atomic }

// Writes reports whether the operation writes its Buffer.
func (op Op) Writes() bool { return op.Accesses() && op != Load && op != LoadWide }

// Update is the operation of an Atomic, named as in package gears.
type Update string

// The atomic updates.
const (
	AtomicAdd            Update = "Add"
	AtomicSwap           Update = "Swap"
	AtomicMin            Update = "Min"
	AtomicMax            Update = "Max"
	AtomicAnd            Update = "And"
	AtomicOr             Update = "Or"
	AtomicXor            Update = "Xor"
	AtomicCompareAndSwap Update = "CompareAndSwap"
)

// Value is an instruction, and the value that it computes.
type Value struct {
	ID      int // unique; rises in order of creation, but is not positive for a Const
	Op      Op
	Type    Type // of the result, or of each value stored or loaded
	Args    []*Value
	Imm     int64 // of a Const: its bits, extended to 64 as Type.Wrap does
	Buffer  *Buffer
	Update  Update
	Site    *Site
	Body    []*Value
	Results []*Value
	Target  *Value // of a Jump

	// Known holds wherever the value is visible.
	Known  Known
	linear *Linear
}

// Space says who shares a buffer.
type Space uint8

// The spaces.
const (
	Global   Space = iota // a data gear
	Table                 // constant data
	Local                 // one index, or one thread for one phase
	Shared                // one block
	Register              // one thread for all phases; offsets are constant
)

// Buffer is a stretch of memory.
type Buffer struct {
	Name  string
	Space Space
	Size  int64  // in bytes, unless Global; for each thread if Register
	Data  []byte // of a Table
	Pos   token.Position

	// A Global buffer is argument Arg. Its element at (x, y, z) starts at byte
	// Elem * (x + y*Strides[0] + z*Strides[1]). A single value has no Dims.
	Arg           int
	Elem          int64
	Dims, Strides []*Value
}

// Site is a place in the source. Where an instruction can fail, Message says
// why, with {a} and {b} for the two values reported.
type Site struct {
	Pos     token.Position
	Message string
	// Index marks a check that 0 <= a < b.
	Index bool
	// Verbatim marks a message of the user's, which reports no values.
	Verbatim bool
}

// Limits that range analysis relies on.
const (
	MaxLength  = stub.MaxLength
	MaxSide    = stub.MaxSide
	MaxThreads = 1024
)

// Kernel is one instance of a kernel function.
type Kernel struct {
	Name   string
	Blocks bool // it runs once for each block, and not for each index
	Index  [3]*Value
	// A body that covers several indices also knows the end of its launch or chunk
	// in x and, on a GPU, its thread's place in a row of the block, and that row's length.
	End, Lane, Lanes *Value
	Args             []Arg
	Body             []*Value
	lastID           int
	numbers          map[number]*Value
}

// Arg is an argument of the gear: a data gear or a scalar word.
type Arg struct {
	Buffer *Buffer
	Scalar *Value
}

type number struct {
	t    Type
	bits int64
}

// NewKernel returns a kernel with no arguments and no body.
func NewKernel(name string, blocks bool) *Kernel {
	k := &Kernel{Name: name, Blocks: blocks, numbers: map[number]*Value{}}
	for d := range k.Index {
		k.Index[d] = k.NewValue(Value{Op: Index, Type: I64, Imm: int64(d)})
	}
	k.End = k.NewValue(Value{Op: Index, Type: I64, Imm: 3})
	k.LimitExtent(MaxLength)
	k.Lane = k.NewValue(Value{Op: Index, Type: I64, Imm: 4, Known: Between(0, MaxThreads-1)})
	k.Lanes = k.NewValue(Value{Op: Index, Type: I64, Imm: 5, Known: Between(1, MaxThreads)})
	return k
}

// LimitExtent sets the longest side of the iterator, before anything uses the index.
func (k *Kernel) LimitExtent(most int64) {
	for _, index := range k.Index {
		index.Known = Between(0, most-1)
	}
	k.End.Known = Between(1, most)
}

// AddScalar appends a scalar argument.
func (k *Kernel) AddScalar(t Type, known Known) *Value {
	v := k.NewValue(Value{Op: Param, Type: t, Imm: int64(len(k.Args)), Known: known})
	k.Args = append(k.Args, Arg{Scalar: v})
	return v
}

// AddBuffer appends a data gear argument.
func (k *Kernel) AddBuffer(name string, elem int64) *Buffer {
	b := &Buffer{Name: name, Space: Global, Arg: len(k.Args), Elem: elem}
	k.Args = append(k.Args, Arg{Buffer: b})
	return b
}

// Const returns the one constant of type t with the given bits.
func (k *Kernel) Const(t Type, bits int64) *Value {
	bits = t.Wrap(bits)
	v := k.numbers[number{t, bits}]
	if v == nil {
		v = &Value{ID: -len(k.numbers), Op: Const, Type: t, Imm: bits, Known: Known{bits, bits, uint64(bits)}}
		k.numbers[number{t, bits}] = v
	}
	return v
}

// NewValue returns an instruction that no list holds yet, for a pass that
// edits lists in place.
func (k *Kernel) NewValue(v Value) *Value {
	k.lastID++
	v.ID = k.lastID
	return &v
}

// Threads is the size of the kernel's blocks: that of its largest phase.
func (k *Kernel) Threads() int {
	n := 1
	for v := range All(k.Body) {
		if v.Op == Phase {
			n = max(n, int(v.Imm))
		}
	}
	return n
}

// Buffers lists the buffers that the body touches, in order of first use.
func (k *Kernel) Buffers() []*Buffer {
	var buffers []*Buffer
	seen := map[*Buffer]bool{nil: true}
	for v := range All(k.Body) {
		if !seen[v.Buffer] {
			seen[v.Buffer] = true
			buffers = append(buffers, v.Buffer)
		}
	}
	return buffers
}

// Width is the number of bytes that a load, store or atomic touches.
func (v *Value) Width() int64 {
	switch v.Op {
	case LoadWide:
		return v.Type.Size() * int64(len(v.Results))
	case StoreWide:
		return v.Type.Size() * int64(len(v.Args)-1)
	}
	return v.Type.Size()
}

// Defines reports whether the instruction is itself a value.
func (v *Value) Defines() bool { return v.Op.Pure() || v.Op == Load || v.Op == Atomic }
