package ir

import "math"

// Type is the type of a scalar.
type Type uint8

// The types. Go's int, uint and uintptr have 64 bits.
const (
	Void Type = iota
	Bool
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
)

var typeNames = [...]string{"void", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"}

func (t Type) String() string { return typeNames[t] }

// Size is the number of bytes that a value takes in memory.
func (t Type) Size() int64 { return [...]int64{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8}[t] }

// Bits is the number of bits that a value takes in memory.
func (t Type) Bits() int64 { return 8 * t.Size() }

// Integer reports whether t is a signed or unsigned integer.
func (t Type) Integer() bool { return t >= I8 && t <= U64 }

// Signed reports whether t is a signed integer.
func (t Type) Signed() bool { return t >= I8 && t <= I64 }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return t == F32 || t == F64 }

// Unsigned returns the unsigned integer of t's size.
func (t Type) Unsigned() Type { return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size()] }

// Wrap keeps the bits that t has, and extends them with the sign if t is signed
// and with zeros if not.
func (t Type) Wrap(bits int64) int64 {
	if t.Signed() {
		return t.signExtend(bits)
	}
	unused := 64 - t.Bits()
	return int64(uint64(bits) << unused >> unused)
}

func (t Type) signExtend(bits int64) int64 {
	unused := 64 - t.Bits()
	return bits << unused >> unused
}

// FloatBits rounds x to the floating-point type t and returns its bits.
func (t Type) FloatBits(x float64) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

// FloatValue is the inverse of FloatBits.
func (t Type) FloatValue(bits int64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}
