package ir

import (
	"math"
	"math/bits"
)

// Known is what is proved of a value's 64-bit form (see Type.Wrap), read as an
// int64. So a u64 compares like its Known only if Lo >= 0.
type Known struct {
	Lo, Hi int64
	Ones   uint64 // the bits that may be set
}

// Any is what is known of every value of type t.
func Any(t Type) Known {
	switch {
	case t == Bool:
		return Between(0, 1)
	case t.Signed() || t.Size() == 8:
		return Between(-1<<(t.Bits()-1), 1<<(t.Bits()-1)-1)
	}
	return Between(0, 1<<t.Bits()-1)
}

// Between is what is known of a value from lo to hi inclusive.
func Between(lo, hi int64) Known { return Known{lo, hi, math.MaxUint64}.tighten() }

// Within reports whether every value that k allows is in the range of outer.
func (k Known) Within(outer Known) bool { return k.Lo >= outer.Lo && k.Hi <= outer.Hi }

// Alignment is the largest power of two, up to 2^62, known to divide the value.
func (k Known) Alignment() int64 { return 1 << min(bits.TrailingZeros64(k.Ones), 62) }

// Join is what is known of a value that k or other describes.
func (k Known) Join(other Known) Known {
	return Known{min(k.Lo, other.Lo), max(k.Hi, other.Hi), k.Ones | other.Ones}
}

// Meet is what is known of a value that both describe. A contradiction means
// that the code is never reached, so either answer serves.
func (k Known) Meet(other Known) Known {
	both := Known{max(k.Lo, other.Lo), min(k.Hi, other.Hi), k.Ones & other.Ones}.tighten()
	if both.Lo > both.Hi {
		return k
	}
	return both
}

// Widen returns a coarse cover of k and next. Repeated widening soon stops
// changing, which ends the analysis of a loop.
func (k Known) Widen(next Known, t Type) Known {
	wide := Known{k.Lo, k.Hi, lowZeros(k.Ones | next.Ones)}
	switch {
	case next.Lo >= k.Lo:
	case next.Lo >= 0:
		wide.Lo = 0
	case next.Lo == -1:
		wide.Lo = -1
	default:
		wide.Lo = Any(t).Lo
	}
	if next.Hi > k.Hi {
		wide.Hi = Any(t).Hi
	}
	if wide = wide.tighten(); wide.Covers(next) {
		return wide
	}
	return Any(t)
}

// Covers reports whether k allows every value that other does.
func (k Known) Covers(other Known) bool { return other.Within(k) && other.Ones&^k.Ones == 0 }

// tighten lets the range and the bits inform each other.
func (k Known) tighten() Known {
	if k.Lo >= 0 {
		k.Ones &= fill(uint64(k.Hi))
	}
	if int64(k.Ones) >= 0 {
		k.Lo, k.Hi = max(k.Lo, 0), min(k.Hi, int64(k.Ones))
	}
	k.Hi &^= k.Alignment() - 1
	return k
}

// fill sets every bit below the highest one.
func fill(x uint64) uint64 { return 1<<bits.Len64(x) - 1 }

// lowZeros sets every bit above the lowest one.
func lowZeros(x uint64) uint64 { return x | -x }

// span is a range of mathematical integers, or a note that one overflowed.
type span struct {
	lo, hi   int64
	overflow bool
}

func (k Known) span() span { return span{lo: k.Lo, hi: k.Hi} }

func point(x int64) span { return span{lo: x, hi: x} }

func (a span) plus(b span) span {
	lo, hi := a.lo+b.lo, a.hi+b.hi
	wrapped := (lo < a.lo) != (b.lo < 0) || (hi < a.hi) != (b.hi < 0)
	return span{lo, hi, a.overflow || b.overflow || wrapped}
}

func (a span) times(b span) span {
	r := span{math.MaxInt64, math.MinInt64, a.overflow || b.overflow}
	for _, x := range [...]int64{a.lo, a.hi} {
		for _, y := range [...]int64{b.lo, b.hi} {
			p := x * y
			if x != 0 && (p/x != y || x == -1 && y == math.MinInt64) {
				r.overflow = true
			}
			r.lo, r.hi = min(r.lo, p), max(r.hi, p)
		}
	}
	return r
}

func (a span) fits(t Type) bool { return !a.overflow && Known{Lo: a.lo, Hi: a.hi}.Within(Any(t)) }

// wrapped describes a result of type t that is in s unless it wrapped around.
func wrapped(t Type, s span, ones uint64) Known {
	if !s.fits(t) {
		s = Any(t).span()
	}
	return Known{s.lo, s.hi, uint64(t.Wrap(int64(ones)))}.tighten()
}

// Infer describes the integer result of an operation on integers.
func Infer(op Op, t Type, x, y Known) Known {
	anything := span{overflow: true}
	switch op {
	case Add:
		return wrapped(t, x.span().plus(y.span()), (x.Ones+y.Ones)|x.Ones|y.Ones)
	case Sub:
		return wrapped(t, x.span().plus(y.span().times(point(-1))), lowZeros(x.Ones|y.Ones))
	case Mul:
		return wrapped(t, x.span().times(y.span()), productOnes(x.Ones, y.Ones))
	case And:
		return inferAnd(t, x, y)
	case Or, Xor:
		return wrapped(t, anything, x.Ones|y.Ones)
	case Shl:
		if y.Hi > 62 {
			return wrapped(t, anything, lowZeros(x.Ones)<<y.Lo)
		}
		return wrapped(t, x.span().times(span{lo: 1 << y.Lo, hi: 1 << y.Hi}), lowZeros(x.Ones)<<y.Lo)
	case Convert:
		return wrapped(t, x.span(), x.Ones)
	case PopCount, Leading:
		return Between(0, t.Bits())
	case Div, Rem, Shr, Min, Max:
		if t == U64 && (x.Lo < 0 || y.Lo < 0) {
			return inferHuge(op, x, y)
		}
		return inferOrdered(op, t, x, y)
	}
	return Any(t)
}

func productOnes(x, y uint64) uint64 {
	if bits.OnesCount64(y) == 1 {
		return x * y
	}
	return lowZeros(x) << bits.TrailingZeros64(y)
}

func inferAnd(t Type, x, y Known) Known {
	k := wrapped(t, span{overflow: true}, x.Ones&y.Ones)
	for _, operand := range [...]Known{x, y} {
		if operand.Lo >= 0 {
			k = k.Meet(Between(0, operand.Hi))
		}
	}
	return k
}

// inferHuge handles a u64 operand that may have its top bit set.
func inferHuge(op Op, x, y Known) Known {
	switch {
	case op == Shr && y.Lo > 0:
		return Between(0, int64(x.Ones>>y.Lo))
	case op == Rem && y.Lo >= 0:
		return Between(0, max(y.Hi-1, 0))
	case op == Min && y.Lo >= 0:
		return Between(0, y.Hi)
	case op == Min && x.Lo >= 0:
		return Between(0, x.Hi)
	}
	return Any(U64)
}

func inferOrdered(op Op, t Type, x, y Known) Known {
	switch {
	case op == Min:
		return Known{min(x.Lo, y.Lo), min(x.Hi, y.Hi), x.Ones | y.Ones}.tighten()
	case op == Max:
		return Known{max(x.Lo, y.Lo), max(x.Hi, y.Hi), x.Ones | y.Ones}.tighten()
	case op == Shr:
		k := Between(min(x.Lo>>y.Lo, x.Lo>>y.Hi), max(x.Hi>>y.Lo, x.Hi>>y.Hi))
		if y.Lo == y.Hi {
			k.Ones &= uint64(int64(x.Ones) >> y.Lo)
		}
		return k.tighten()
	case y.Lo < 0:
		return Any(t)
	case op == Div:
		least := max(y.Lo, 1)
		return Between(min(x.Lo/least, 0), max(x.Hi/least, 0))
	}
	largest := max(y.Hi-1, 0)
	return Between(max(min(x.Lo, 0), -largest), min(max(x.Hi, 0), largest))
}
