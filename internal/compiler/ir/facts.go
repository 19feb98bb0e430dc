package ir

import "math"

// maxFacts bounds how many of the latest facts one proof tries.
const maxFacts = 32

// Known returns what is proved of v at the builder's position.
func (b *Builder) Known(v *Value) Known {
	k, ok := b.narrowed[v]
	if !ok {
		k = v.Known
	}
	if v.linear != nil && v.linear.Const != 0 {
		base := b.Known(v.Args[0]).span().plus(point(v.linear.Const))
		k = k.Meet(wrapped(v.Type, base, math.MaxUint64))
	}
	return k
}

// Constant returns the bits of v, if they are known here.
func (b *Builder) Constant(v *Value) (bits int64, ok bool) {
	k := b.Known(v)
	return k.Lo, k.Lo == k.Hi
}

// Assume records that the bool v has the given value from here to the end of
// the current list.
func (b *Builder) Assume(v *Value, holds bool) {
	b.narrow(v, Between(truth(holds), truth(holds)))
	if v.Op == Not {
		b.Assume(v.Args[0], !holds)
		return
	}
	if !v.Op.Pure() || len(v.Args) != 2 {
		return
	}
	x, y := v.Args[0], v.Args[1]
	switch {
	case v.Op == And && holds, v.Op == Or && !holds:
		b.Assume(x, holds)
		b.Assume(y, holds)
	case !x.Type.Integer():
	case v.Op == Lt && holds:
		b.assumeOrder(x, y, 1)
	case v.Op == Lt:
		b.assumeOrder(y, x, 0)
	case v.Op == Below && holds && b.Known(y).Lo >= 0:
		b.narrow(x, Between(0, math.MaxInt64))
		b.assumeOrder(x, y, 1)
	case v.Op == Below && !holds && b.Known(x).Lo >= 0:
		b.narrow(y, Between(0, math.MaxInt64))
		b.assumeOrder(y, x, 0)
	case v.Op == Eq && holds:
		b.assumeOrder(x, y, 0)
		b.assumeOrder(y, x, 0)
	case v.Op == Eq:
		b.assumeUnequal(x, y)
	}
}

// assumeOrder records that x + gap <= y.
func (b *Builder) assumeOrder(x, y *Value, gap int64) {
	kx, ky := b.Known(x), b.Known(y)
	if ky.Hi == math.MinInt64 || kx.Lo == math.MaxInt64 {
		return
	}
	b.narrow(x, Between(math.MinInt64, ky.Hi-gap))
	b.narrow(y, Between(kx.Lo+gap, math.MaxInt64))
	if x.Op != Const && y.Op != Const {
		b.facts = append(b.facts, b.slack(x, y, gap))
	}
}

// assumeUnequal turns x != y into an order where x <= y or y <= x is known.
func (b *Builder) assumeUnequal(x, y *Value) {
	if b.ordered(x, y, 0) {
		b.assumeOrder(x, y, 1)
	} else if b.ordered(y, x, 0) {
		b.assumeOrder(y, x, 1)
	}
}

// slack returns y - x - gap.
func (b *Builder) slack(x, y *Value, gap int64) Linear {
	l := b.exact(y).plus(b.exact(x), -1, I64)
	l.Const -= gap
	return l
}

// ordered reports whether x + gap <= y is proved, by ranges or by one fact.
func (b *Builder) ordered(x, y *Value, gap int64) bool {
	kx, ky := b.Known(x), b.Known(y)
	if kx.Hi < ky.Lo || kx.Hi == ky.Lo && gap == 0 {
		return true
	}
	if kx.Lo > ky.Hi {
		return false
	}
	goal := b.slack(x, y, gap)
	if b.nonNegative(goal) {
		return true
	}
	for _, fact := range b.facts[max(0, len(b.facts)-maxFacts):] {
		if shareTerm(goal, fact) && b.nonNegative(goal.plus(fact, -1, I64)) {
			return true
		}
	}
	return false
}

func shareTerm(a, b Linear) bool {
	for _, term := range a.Terms {
		if b.Factor(term.Value) != 0 {
			return true
		}
	}
	return false
}

// nonNegative needs only the lower end of the sum to be representable.
func (b *Builder) nonNegative(l Linear) bool {
	least := point(l.Const)
	for _, term := range l.Terms {
		k := b.Known(term.Value)
		end := k.Lo
		if term.Factor < 0 {
			end = k.Hi
		}
		least = least.plus(point(end).times(point(term.Factor)))
	}
	return !least.overflow && least.lo >= 0
}

func (b *Builder) narrow(v *Value, k Known) {
	old := b.Known(v)
	if k = old.Meet(k); k == old {
		return
	}
	previous, had := b.narrowed[v]
	b.narrowings = append(b.narrowings, narrowing{v, previous, had})
	b.narrowed[v] = k
	switch {
	case v.Op == Add && v.Type.Integer():
		if base, c, ok := b.splitExactly(v); ok {
			b.narrow(base, wrapped(v.Type, k.span().plus(point(c).times(point(-1))), math.MaxUint64))
		}
	case v.Op == Convert && v.Type.Integer() && v.Args[0].Type.Integer():
		if from := v.Args[0]; b.Known(from).Within(Any(v.Type)) {
			b.narrow(from, k)
		}
	}
}
