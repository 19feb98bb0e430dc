package ptxvm

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

// This file has the forms of arithmetic that only other compilers write.

func (k kind) highProduct(a, b, _ uint64) uint64 {
	if k.bits < 64 {
		return k.extend(a) * k.extend(b) >> k.bits
	}
	high, _ := bits.Mul64(a, b)
	return high - either(k.compare(a, 0) < 0, b, 0) - either(k.compare(b, 0) < 0, a, 0)
}

func (k kind) field(a, from, length uint64) uint64 {
	if length = min(length&0xff, 64); length == 0 {
		return 0
	}
	shifted := either(k.signed, uint64(int64(k.extend(a))>>(from&0xff)), k.extend(a)>>(from&0xff))
	return kind{bits: uint(length), signed: k.signed}.extend(shifted)
}

// floatVariant gives approximate instructions their exact results, and keeps subnormals.
func floatVariant(words []string, k kind) operation {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "ftz" })
	if op := floatOperation(strings.Join(words, "."), k); op != nil {
		return op
	}
	switch mode := strings.Join(words[1:], "."); {
	case mode == "" || mode == "approx" || mode == "full":
		return floatOperation(words[0]+".rn", k)
	case k.bits == 32 && directions[mode] != nil:
		return directed(words[0], directions[mode], k)
	}
	return nil
}

// directions report whether a nearest float has overshot the exact result.
var directions = map[string]func(nearest, exact float64) bool{
	"rm": func(nearest, exact float64) bool { return nearest > exact },
	"rp": func(nearest, exact float64) bool { return nearest < exact },
	"rz": func(nearest, exact float64) bool { return math.Abs(nearest) > math.Abs(exact) },
}

func directed(name string, overshot func(nearest, exact float64) bool, k kind) operation {
	f := map[string]func(a, b, c float64) float64{
		"fma": fmaToOdd,
		"add": func(a, b, _ float64) float64 { return fmaToOdd(a, 1, b) },
		"mul": func(a, b, _ float64) float64 { return a * b },
	}[name]
	if f == nil {
		return nil
	}
	return func(a, b, c uint64) uint64 {
		exact := f(k.value(a), k.value(b), k.value(c))
		nearest := float32(exact)
		if overshot(float64(nearest), exact) {
			nearest = math.Nextafter32(nearest, float32(math.Copysign(math.Inf(1), exact-float64(nearest))))
		}
		return uint64(math.Float32bits(nearest))
	}
}

// convert is conversion with any modifiers.
func convert(modifiers []string, to, from kind) operation {
	mode, clamp := "", false
	for _, word := range modifiers {
		switch {
		case word == "sat" && to.float:
			clamp = true
		case word == "rn" || roundings[word] != nil:
			mode = word
		case word != "ftz":
			return nil
		}
	}
	op := conversion(mode, to, from)
	if !clamp {
		return op
	}
	return func(a, _, _ uint64) uint64 {
		x := to.value(op(a, 0, 0))
		return either(x > 0, to.round(min(x, 1)), 0)
	}
}
