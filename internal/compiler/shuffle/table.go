package shuffle

// A Table says where each lane of a vector comes from. With n lanes, an entry is n times the
// number of a source plus a lane of it, or Any.
type Table []int

// Any is a lane whose value does not matter.
const Any = -1

// A Kind is a family of x86 instructions on 32-bit lanes, which work in quads of four.
type Kind int

// The kinds, for operands a and b. Imm is as the instruction takes it.
const (
	Copy       Kind = iota // a
	Blend                  // VBLENDPS; 8 lanes only
	InQuads                // VSHUFPS
	UnpackLow              // VUNPCKLPS
	UnpackHigh             // VUNPCKHPS
	OfQuads                // VSHUFF32X4, or VPERM2F128 for 8 lanes
	OfOne                  // VPERMPS of a, by a vector of indices
	OfTwo                  // VPERMI2PS, or two VPERMPS and a VBLENDPS for 8 lanes
)

// A Form is a way to carry out a table of two sources. A and B are the sources, 0 or 1, that are
// its operands.
type Form struct {
	Kind Kind
	A, B int
	Imm  uint8
}

// Form returns the cheapest way for a table of 8 or 16 lanes.
func (t Table) Form() Form {
	for kind := range OfTwo {
		for _, operands := range [...][2]int{{0, 0}, {1, 1}, {0, 1}, {1, 0}} {
			if f, ok := t.fit(Form{Kind: kind, A: operands[0], B: operands[1]}); ok {
				return f
			}
		}
	}
	return Form{Kind: OfTwo, B: 1}
}

// fit works out the immediate that each lane asks for, and reports whether all got their wish.
func (t Table) fit(f Form) (Form, bool) {
	n := len(t)
	for lane, from := range t {
		switch {
		case from == Any:
		case f.Kind == Blend && from/n != f.A:
			f.Imm |= 1 << lane
		case f.Kind == InQuads:
			f.Imm |= uint8(from % 4 << (lane % 4 * 2))
		case f.Kind == OfQuads && n == 16:
			f.Imm |= uint8(from % n / 4 << (lane / 4 * 2))
		case f.Kind == OfQuads:
			f.Imm |= uint8((from%n/4 + (from/n^f.A)*2) << (lane / 4 * 4))
		}
	}
	for lane, from := range t {
		if from != Any && from != f.source(lane, n) && (f.Kind != OfOne || from/n != f.A) {
			return f, false
		}
	}
	return f, f.Kind != Blend || n == 8
}

// source defines the kinds that take no vector of indices.
func (f Form) source(lane, n int) int {
	operands, imm := [2]int{f.A * n, f.B * n}, int(f.Imm)
	quad, place := lane&^3, lane&3
	switch f.Kind {
	case Copy:
		return operands[0] + lane
	case Blend:
		return operands[imm>>lane&1] + lane
	case InQuads:
		return operands[place/2] + quad + imm>>(2*place)&3
	case UnpackLow, UnpackHigh:
		return operands[place%2] + quad + 2*int(f.Kind-UnpackLow) + place/2
	case OfQuads:
		if n == 8 {
			return operands[imm>>quad>>1&1] + imm>>quad&1*4 + place
		}
		return operands[lane/8] + imm>>(quad/2)&3*4 + place
	}
	return Any
}

// table is the inverse of [Table.Form].
func (f Form) table(n int) Table {
	t := make(Table, n)
	for lane := range t {
		t[lane] = f.source(lane, n)
	}
	return t
}

// cost is in half instructions. Indices must be loaded too.
func (t Table) cost() int {
	switch kind := t.Form().Kind; {
	case kind == Copy:
		return 0
	case kind < OfOne:
		return 2
	case kind == OfTwo && len(t) == 8:
		return 8
	}
	return 3
}
