package ir

import (
	"math"
	"math/bits"

	"github.com/gogears/gogears/gears/gmath"
	"github.com/gogears/gogears/gears/stub"
)

// Eval defines the pure operations. It applies op, whose first operand has type
// from and whose result has type to, to operands given as bits. Division by
// zero gives zero.
func Eval(op Op, to, from Type, x, y, z int64) int64 {
	switch {
	case op == Select:
		return stub.Select(x != 0, y, z)
	case op == Bitcast:
		return to.Wrap(x)
	case op == Convert:
		return convert(to, from, x)
	case from == F32:
		return evalFloat(op, from, float32(from.FloatValue(x)), float32(from.FloatValue(y)), float32(from.FloatValue(z)))
	case from == F64:
		return evalFloat(op, from, from.FloatValue(x), from.FloatValue(y), from.FloatValue(z))
	case op >= PopCount:
		return countBits(op, from, uint64(x))
	case from.Signed():
		return to.Wrap(evalInteger(op, x, y))
	}
	return to.Wrap(int64(evalInteger(op, uint64(x), uint64(y))))
}

func truth(c bool) int64 { return stub.Select[int64](c, 1, 0) }

func evalInteger[T int64 | uint64](op Op, x, y T) T {
	if y == 0 && (op == Div || op == Rem) {
		return 0
	}
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case MulHigh:
		high, _ := bits.Mul64(uint64(x), uint64(y))
		return T(high)
	case Div:
		return x / y
	case Rem:
		return x % y
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Shl:
		return x << y
	case Shr:
		return x >> y
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	case Eq:
		return T(truth(x == y))
	case Lt:
		return T(truth(x < y))
	case Le:
		return T(truth(x <= y))
	case Below:
		return T(truth(uint64(x) < uint64(y)))
	case Not:
		return x ^ 1
	}
	panic("ir: " + op.String() + " of integers")
}

func countBits(op Op, t Type, x uint64) int64 {
	switch op {
	case PopCount:
		return int64(bits.OnesCount64(x))
	case Leading:
		return t.Bits() - int64(bits.Len64(x))
	}
	return int64(bits.Reverse64(x) >> (64 - t.Bits()))
}

func evalFloat[T float32 | float64](op Op, t Type, x, y, z T) int64 {
	var r T
	switch op {
	case Eq:
		return truth(x == y)
	case Lt:
		return truth(x < y)
	case Le:
		return truth(x <= y)
	case Add:
		r = x + y
	case Sub:
		r = x - y
	case Mul:
		r = x * y
	case Div:
		r = x / y
	case Min:
		r = min(x, y)
	case Max:
		r = max(x, y)
	case Neg:
		r = -x
	case FMA:
		r = gmath.FMA(x, y, z)
	default:
		r = T(exactly[op](float64(x)))
	}
	return t.FloatBits(float64(r))
}

// exactly holds the functions whose float64 form, rounded, is their float32 form.
var exactly = map[Op]func(float64) float64{
	Abs: math.Abs, Sqrt: math.Sqrt, Floor: math.Floor, Ceil: math.Ceil, Trunc: math.Trunc, RoundEven: math.RoundToEven,
}

func convert(to, from Type, x int64) int64 {
	switch {
	case from.Float() && to.Float():
		return to.FloatBits(from.FloatValue(x))
	case from.Float() && to == U64:
		return int64(stub.Saturate[uint64](from.FloatValue(x)))
	case from.Float():
		limits := Any(to)
		return min(max(stub.Saturate[int64](from.FloatValue(x)), limits.Lo), limits.Hi)
	case to.Float() && from == U64:
		return roundInteger(to, uint64(x))
	case to.Float():
		return roundInteger(to, x)
	}
	return to.Wrap(x)
}

// roundInteger rounds once: by way of float64, a float32 would round twice.
func roundInteger[T int64 | uint64](to Type, x T) int64 {
	if to == F32 {
		return to.FloatBits(float64(float32(x)))
	}
	return to.FloatBits(float64(x))
}
