package ptx

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// An Entry is the signature of one kernel.
type Entry struct {
	Name   string
	Params []Param
	// ParamBytes is where the last parameter ends. No padding follows it.
	ParamBytes int
	// RequiredBlock (.reqntid) is the only block shape that the entry accepts.
	// MaxBlock (.maxntid) bounds the product of the block's sides, not each side.
	// Either is all zero when the entry does not state it.
	RequiredBlock, MaxBlock [3]int
	// Sliced reports that the last [SliceParams] parameters came from [Module.Sliced].
	Sliced bool
}

// A Param is one parameter of an entry.
type Param struct {
	Name string
	Type string // as written, such as ".u64"; for an array, that of an element
	Kind Kind
	// Size, Align and Offset place the parameter in a launch's parameter bytes.
	Size, Align, Offset int
	// Pointer reports a .ptr attribute. It is optional, so a pointer may lack it.
	Pointer bool
}

// Kind is the sort of value that a parameter holds. Compilers write signed
// integers and pointers as Unsigned or Bits too.
type Kind int

// The kinds of parameter.
const (
	Unsigned Kind = iota + 1
	Signed
	Float
	Bits  // untyped: any value of that size
	Bytes // an array, which is how a struct is passed
)

func (k Kind) String() string {
	if k < Unsigned || k > Bytes {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return [...]string{Unsigned: "unsigned", Signed: "signed", Float: "float", Bits: "bits", Bytes: "bytes"}[k]
}

var scalarTypes = map[string]struct {
	kind Kind
	size int
}{
	".u8": {Unsigned, 1}, ".u16": {Unsigned, 2}, ".u32": {Unsigned, 4}, ".u64": {Unsigned, 8},
	".s8": {Signed, 1}, ".s16": {Signed, 2}, ".s32": {Signed, 4}, ".s64": {Signed, 8},
	".f16": {Float, 2}, ".f32": {Float, 4}, ".f64": {Float, 8},
	".b8": {Bits, 1}, ".b16": {Bits, 2}, ".b32": {Bits, 4}, ".b64": {Bits, 8}, ".b128": {Bits, 16},
}

// add lays out one more parameter.
func (e *Entry) add(p Param) {
	p.Offset = (e.ParamBytes + p.Align - 1) / p.Align * p.Align
	e.Params = append(e.Params, p)
	e.ParamBytes = p.Offset + p.Size
}

// Pack lays out a word for each parameter as a launch's parameter bytes, reusing into.
func (e *Entry) Pack(into []byte, words []uint64) []byte {
	// Each word is stored whole; the next parameter overwrites any excess.
	into = slices.Grow(into[:0], e.ParamBytes+8)[:e.ParamBytes+8]
	for i := range e.Params {
		binary.LittleEndian.PutUint64(into[e.Params[i].Offset:], words[i])
	}
	return into[:e.ParamBytes]
}
