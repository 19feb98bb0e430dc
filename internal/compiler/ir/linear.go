package ir

import "slices"

// Linear is a sum of multiples of values and a constant. The linear form of an
// integer equals it modulo the size of its type.
type Linear struct {
	Terms []Term // in order of ID
	Const int64
}

// Term is a multiple of a value that is no sum itself.
type Term struct {
	Value  *Value
	Factor int64
}

// maxTerms keeps the forms of long unrolled sums from growing without bound.
const maxTerms = 8

// Linear returns the linear form of an integer.
func (v *Value) Linear() Linear {
	switch {
	case v.linear != nil:
		return *v.linear
	case v.Op == Const:
		return Linear{Const: v.Type.signExtend(v.Imm)}
	}
	return Linear{Terms: []Term{{v, 1}}}
}

// Factor returns the multiple of v that l holds.
func (l Linear) Factor(v *Value) int64 {
	for _, term := range l.Terms {
		if term.Value == v {
			return term.Factor
		}
	}
	return 0
}

// plus returns l + factor*other, modulo the size of t.
func (l Linear) plus(other Linear, factor int64, t Type) Linear {
	terms := make([]Term, len(l.Terms), len(l.Terms)+len(other.Terms))
	copy(terms, l.Terms)
	for _, term := range other.Terms {
		i, found := slices.BinarySearchFunc(terms, term.Value.ID, func(t Term, id int) int { return t.Value.ID - id })
		if !found {
			terms = slices.Insert(terms, i, Term{Value: term.Value})
		}
		terms[i].Factor = t.signExtend(terms[i].Factor + factor*term.Factor)
	}
	terms = slices.DeleteFunc(terms, func(t Term) bool { return t.Factor == 0 })
	return Linear{terms, t.signExtend(l.Const + factor*other.Const)}
}

func (l Linear) hash() int64 {
	h := l.Const
	for _, term := range l.Terms {
		h = (h*1000003+int64(term.Value.ID))*998244353 + term.Factor
	}
	return h
}

// small reports whether a few such forms can be added with no factor wrapping.
func (l Linear) small() bool {
	const limit = 1 << 56
	return l.Const > -limit && l.Const < limit &&
		!slices.ContainsFunc(l.Terms, func(t Term) bool { return t.Factor <= -limit || t.Factor >= limit })
}

// Split returns base and c such that the integer v is base + c. The builder
// keeps the constant of a sum outermost, so values that differ by a constant
// share their base.
func (b *Builder) Split(v *Value) (base *Value, c int64) {
	switch {
	case v.Op == Const:
		return b.Const(v.Type, 0), v.Type.signExtend(v.Imm)
	case v.Op == Add && v.Args[1].Op == Const:
		return v.Args[0], v.Type.signExtend(v.Args[1].Imm)
	}
	return v, 0
}

// splitExactly is Split where the sum holds without wrapping around.
func (b *Builder) splitExactly(v *Value) (base *Value, c int64, ok bool) {
	base, c = b.Split(v)
	k := b.Known(base)
	s := k.span().plus(point(c))
	return base, c, c != 0 && s.fits(v.Type) && (v.Type != U64 || k.Lo >= 0 && s.lo >= 0)
}

// sum builds x + sign*y.
func (b *Builder) sum(x, y *Value, sign int64) *Value {
	bx, cx := b.Split(x)
	by, cy := b.Split(y)
	op := Add
	if sign < 0 {
		op = Sub
	}
	base := bx
	switch {
	case by.Op == Const:
	case bx.Op == Const && op == Add:
		base = by
	default:
		base = b.linearValue(op, bx, by, bx.Linear().plus(by.Linear(), sign, x.Type))
	}
	return b.offset(base, cx+sign*cy)
}

// scale builds factor * x.
func (b *Builder) scale(x *Value, factor int64) *Value {
	base, c := b.Split(x)
	if base.Op == Mul && base.Args[1].Op == Const {
		return b.offset(b.scale(base.Args[0], factor*base.Args[1].Imm), c*factor)
	}
	if x.Type.Wrap(factor) != 1 {
		base = b.linearValue(Mul, base, b.Const(x.Type, factor), Linear{}.plus(base.Linear(), factor, x.Type))
	}
	return b.offset(base, c*factor)
}

// offset builds base + c, for a base with no constant of its own.
func (b *Builder) offset(base *Value, c int64) *Value {
	l := base.Linear()
	if l.Const = base.Type.signExtend(l.Const + c); base.Type.Wrap(c) == 0 {
		return base
	}
	return b.linearValue(Add, base, b.Const(base.Type, c), l)
}

// linearValue returns the value with the form l, as "x op y" if it is new.
func (b *Builder) linearValue(op Op, x, y *Value, l Linear) *Value {
	t := x.Type
	switch {
	case len(l.Terms) == 0:
		return b.Const(t, l.Const)
	case len(l.Terms) == 1 && l.Const == 0 && l.Terms[0].Factor == 1:
		return l.Terms[0].Value
	case len(l.Terms) > maxTerms:
		return b.intern(op, t, x, y)
	}
	key := key{op: Add, t: t, imm: l.hash()}
	if v := b.values[key]; v != nil && v.linear.Const == l.Const && slices.Equal(v.linear.Terms, l.Terms) {
		return v
	}
	known := Infer(op, t, b.Known(x), b.Known(y)).Meet(wrapped(t, b.spanOf(l), ^uint64(0)))
	v := b.emit(Value{Op: op, Type: t, Args: []*Value{x, y}, Known: known, linear: &l})
	b.remember(key, v)
	return v
}

// spanOf bounds l as a mathematical sum.
func (b *Builder) spanOf(l Linear) span {
	s := point(l.Const)
	for _, term := range l.Terms {
		s = s.plus(b.Known(term.Value).span().times(point(term.Factor)))
	}
	return s
}

// exact returns a form that equals v as a mathematical integer.
func (b *Builder) exact(v *Value) Linear {
	if l := v.Linear(); l.small() && b.spanOf(l).fits(v.Type) {
		return l
	}
	if v.Op == Const && (Linear{Const: v.Imm}).small() {
		return Linear{Const: v.Imm}
	}
	return Linear{Terms: []Term{{v, 1}}}
}
