package ptxvm

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// An operation gives a result from up to three registers. The bits of a register
// beyond its type are rubbish.
type operation func(a, b, c uint64) uint64

// kind is the type of an instruction.
type kind struct {
	bits          uint
	signed, float bool
}

var kinds = map[string]kind{
	"pred": {bits: 1}, "b8": {bits: 8}, "b16": {bits: 16}, "b32": {bits: 32}, "b64": {bits: 64},
	"u8": {bits: 8}, "u16": {bits: 16}, "u32": {bits: 32}, "u64": {bits: 64},
	"s8": {8, true, false}, "s16": {16, true, false}, "s32": {32, true, false}, "s64": {64, true, false},
	"f32": {32, false, true}, "f64": {64, false, true},
}

// extend gives the 64-bit form of an integer.
func (k kind) extend(x uint64) uint64 {
	unused := 64 - k.bits
	if k.signed {
		return uint64(int64(x<<unused) >> unused)
	}
	return x << unused >> unused
}

func (k kind) value(x uint64) float64 {
	if k.bits == 32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

func (k kind) round(x float64) uint64 {
	if k.bits == 32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func (k kind) unordered(a, b uint64) bool {
	return k.float && (math.IsNaN(k.value(a)) || math.IsNaN(k.value(b)))
}

func (k kind) compare(a, b uint64) int {
	switch {
	case k.float:
		return cmp.Compare(k.value(a), k.value(b))
	case k.signed:
		return cmp.Compare(int64(k.extend(a)), int64(k.extend(b)))
	}
	return cmp.Compare(k.extend(a), k.extend(b))
}

func either(c bool, a, b uint64) uint64 {
	if c {
		return a
	}
	return b
}

// operationOf returns nil for an opcode that it does not know.
func operationOf(words []string, k kind) operation {
	switch words[0] {
	case "mov", "cvta":
		if words[0] == "cvta" && !slices.Contains(words, "global") && !slices.Contains(words, "const") {
			return nil
		}
		return func(a, _, _ uint64) uint64 { return a }
	case "selp":
		return func(a, b, c uint64) uint64 { return either(c&1 != 0, a, b) }
	case "setp":
		return comparison(words[1:], k)
	case "cvt":
		if to, ok := kinds[words[len(words)-1]]; ok {
			return convert(words[1:len(words)-1], to, k)
		}
		return nil
	}
	if k.float {
		return floatVariant(words, k)
	}
	return integerOperation(strings.Join(words, "."), k)
}

func comparison(words []string, k kind) operation {
	name, or := strings.CutSuffix(strings.Join(words, "."), ".or")
	// The outcomes are for less, equal, greater and unordered.
	outcomes, ok := map[string][4]uint64{
		"lt": {1, 0, 0, 0}, "le": {1, 1, 0, 0}, "eq": {0, 1, 0, 0}, "ne": {1, 0, 1, 0}, "ge": {0, 1, 1, 0}, "nan": {0, 0, 0, 1},
		"gt": {0, 0, 1, 0}, "num": {1, 1, 1, 0}, "lo": {1, 0, 0, 0}, "ls": {1, 1, 0, 0}, "hi": {0, 0, 1, 0}, "hs": {0, 1, 1, 0},
	}[strings.TrimSuffix(name, "u")]
	if strings.HasSuffix(name, "u") {
		outcomes[3] = 1
	}
	if !ok {
		return nil
	}
	return func(a, b, c uint64) uint64 {
		return either(k.unordered(a, b), outcomes[3], outcomes[k.compare(a, b)+1]) | either(or, c, 0)
	}
}

func integerOperation(name string, k kind) operation {
	quotient := func(a, b, _ uint64) uint64 {
		switch a, b = k.extend(a), k.extend(b); {
		case b == 0:
			return rubbish
		case k.signed:
			return uint64(int64(a) / int64(b))
		}
		return a / b
	}
	return map[string]operation{
		"add":        func(a, b, _ uint64) uint64 { return a + b },
		"sub":        func(a, b, _ uint64) uint64 { return a - b },
		"neg":        func(a, _, _ uint64) uint64 { return -a },
		"mul.lo":     func(a, b, _ uint64) uint64 { return a * b },
		"mul.wide":   func(a, b, _ uint64) uint64 { return k.extend(a) * k.extend(b) },
		"mul.hi":     k.highProduct,
		"abs":        func(a, _, _ uint64) uint64 { return either(k.compare(a, 0) < 0, -a, a) },
		"bfe":        k.field,
		"shf.l.wrap": func(lo, hi, n uint64) uint64 { return (hi<<32 | k.extend(lo)) << (n & 31) >> 32 },
		"shf.r.wrap": func(lo, hi, n uint64) uint64 { return (hi<<32 | k.extend(lo)) >> (n & 31) },
		"mad.lo":     func(a, b, c uint64) uint64 { return a*b + c },
		"mad.wide":   func(a, b, c uint64) uint64 { return k.extend(a)*k.extend(b) + c },
		"div":        quotient,
		"rem":        func(a, b, _ uint64) uint64 { return a - b*quotient(a, b, 0) },
		"min":        func(a, b, _ uint64) uint64 { return either(k.compare(a, b) < 0, a, b) },
		"max":        func(a, b, _ uint64) uint64 { return either(k.compare(a, b) > 0, a, b) },
		"and":        func(a, b, _ uint64) uint64 { return a & b },
		"or":         func(a, b, _ uint64) uint64 { return a | b },
		"xor":        func(a, b, _ uint64) uint64 { return a ^ b },
		"not":        func(a, _, _ uint64) uint64 { return ^a },
		"shl":        func(a, b, _ uint64) uint64 { return a << uint32(b) },
		"shr": func(a, b, _ uint64) uint64 {
			return either(k.signed, uint64(int64(k.extend(a))>>uint32(b)), k.extend(a)>>uint32(b))
		},
		"popc": func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(k.extend(a))) },
		"clz":  func(a, _, _ uint64) uint64 { return uint64(k.bits) - uint64(bits.Len64(k.extend(a))) },
		"brev": func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - k.bits) },
	}[name]
}

// floatOperation computes in float64. Bar fma, rounding that again to float32
// gives what rounding once would.
func floatOperation(name string, k kind) operation {
	number := func(pick func(a, b float64) float64) func(a, b, _ float64) float64 {
		return func(a, b, _ float64) float64 {
			switch {
			case math.IsNaN(a):
				return b
			case math.IsNaN(b):
				return a
			}
			return pick(a, b)
		}
	}
	f := map[string]func(a, b, c float64) float64{
		"add.rn":  func(a, b, _ float64) float64 { return a + b },
		"sub.rn":  func(a, b, _ float64) float64 { return a - b },
		"mul.rn":  func(a, b, _ float64) float64 { return a * b },
		"div.rn":  func(a, b, _ float64) float64 { return a / b },
		"rcp.rn":  func(a, _, _ float64) float64 { return 1 / a },
		"sqrt.rn": func(a, _, _ float64) float64 { return math.Sqrt(a) },
		"neg":     func(a, _, _ float64) float64 { return -a },
		"abs":     func(a, _, _ float64) float64 { return math.Abs(a) },
		"min":     number(math.Min),
		"max":     number(math.Max),
		"fma.rn":  math.FMA,

		"copysign": func(sign, a, _ float64) float64 { return math.Copysign(a, sign) },
		"rsqrt.rn": func(a, _, _ float64) float64 { return 1 / math.Sqrt(a) },
		"ex2.rn":   func(a, _, _ float64) float64 { return math.Exp2(a) },
		"lg2.rn":   func(a, _, _ float64) float64 { return math.Log2(a) },
		"sin.rn":   func(a, _, _ float64) float64 { return math.Sin(a) },
		"cos.rn":   func(a, _, _ float64) float64 { return math.Cos(a) },
	}[name]
	if f == nil {
		return nil
	}
	if name == "fma.rn" && k.bits == 32 {
		f = fmaToOdd
	}
	return func(a, b, c uint64) uint64 { return k.round(f(k.value(a), k.value(b), k.value(c))) }
}

// fmaToOdd takes float32 values. An inexact sum gets an odd last bit, so that it
// cannot pass for a tie when it is rounded again.
func fmaToOdd(a, b, c float64) float64 {
	product := float64(a * b)
	sum := product + c
	taken := sum - product
	lost := (product - (sum - taken)) + (c - taken)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

var roundings = map[string]func(float64) float64{"rmi": math.Floor, "rpi": math.Ceil, "rzi": math.Trunc, "rni": math.RoundToEven}

func conversion(mode string, to, from kind) operation {
	whole := roundings[mode]
	return func(a, _, _ uint64) uint64 {
		switch {
		case from.float && !to.float && whole != nil:
			return saturate(whole(from.value(a)), to, from)
		case from.float && !to.float:
			return saturate(from.value(a), to, from)
		case from.float && whole != nil:
			return to.round(whole(from.value(a)))
		case from.float:
			return to.round(from.value(a))
		case !to.float:
			return to.extend(from.extend(a))
		case from.signed:
			return toFloat(int64(from.extend(a)), to)
		}
		return toFloat(from.extend(a), to)
	}
}

func toFloat[T int64 | uint64](x T, to kind) uint64 {
	return either(to.bits == 32, uint64(math.Float32bits(float32(x))), math.Float64bits(float64(x)))
}

func saturate(x float64, to, from kind) uint64 {
	sign := uint64(1) << (to.bits - 1)
	switch {
	case math.IsNaN(x):
		return either(to.bits == 64 || from.bits == 64, sign, 0)
	case to.signed && x >= float64(sign):
		return sign - 1
	case to.signed:
		return uint64(int64(max(x, -float64(sign))))
	case x >= 2*float64(sign):
		return math.MaxUint64
	}
	return uint64(max(x, 0))
}

// atomicOperation gives the new value from the old one and the operands.
func atomicOperation(name string, k kind) operation {
	switch {
	case name == "exch":
		return func(_, b, _ uint64) uint64 { return b }
	case name == "cas":
		return func(old, b, c uint64) uint64 { return either(k.compare(old, b) == 0, c, old) }
	case k.float:
		return floatOperation(name+".rn", k)
	}
	return integerOperation(name, k)
}
