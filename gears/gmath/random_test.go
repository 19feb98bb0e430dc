package gmath_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears/gmath"
)

// The answers are those that the authors of Philox publish with Random123.
func TestPhiloxKnownAnswers(t *testing.T) {
	for _, c := range []struct {
		seed, stream, n uint64
		want            gmath.Bits
	}{
		{0, 0, 0, gmath.Bits{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{math.MaxUint64, math.MaxUint64, math.MaxUint64, gmath.Bits{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88, gmath.Bits{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		if got := gmath.Random(c.seed, c.stream, c.n); got != c.want {
			t.Errorf("Random(%#x, %#x, %#x) = %x, want %x", c.seed, c.stream, c.n, got, c.want)
		}
	}
}

// A reading is one method of Bits, with its results mapped to what should be uniform on (0, 1).
type reading func(gmath.Bits) []float64

func mapped[T gmath.Float](values []T, cdf func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = cdf(float64(v))
	}
	return out
}

func identity(u float64) float64  { return u }
func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

var readings = map[string]reading{
	"Uniform32": func(b gmath.Bits) []float64 { v := b.Uniform32(); return mapped(v[:], identity) },
	"Uniform64": func(b gmath.Bits) []float64 { v := b.Uniform64(); return mapped(v[:], identity) },
	"Normal32":  func(b gmath.Bits) []float64 { v := b.Normal32(); return mapped(v[:], normalCDF) },
	"Normal64":  func(b gmath.Bits) []float64 { v := b.Normal64(); return mapped(v[:], normalCDF) },
}

const draws = 40000

func (read reading) lanes() [][]float64 {
	lanes := make([][]float64, len(read(gmath.Bits{})))
	for stream := range uint64(draws) {
		for i, v := range read(gmath.Random(42, stream, 0)) {
			lanes[i] = append(lanes[i], v)
		}
	}
	return lanes
}

// isUniform is the Kolmogorov-Smirnov test, at a level of about 0.001.
func isUniform(sample []float64) bool {
	for i, v := range slices.Sorted(slices.Values(sample)) {
		if math.Abs(v-float64(i)/draws) > 1.95/math.Sqrt(draws) {
			return false
		}
	}
	return true
}

// areIndependent is the chi-squared test on an 8×8 grid, at a level of about 0.0001.
func areIndependent(a, b []float64) bool {
	var counts [64]float64
	for i := range a {
		counts[8*int(8*a[i])+int(8*b[i])]++
	}
	const expected = draws / 64.0
	sum := 0.0
	for _, c := range counts {
		sum += (c - expected) * (c - expected) / expected
	}
	return sum < 114
}

func TestDistributions(t *testing.T) {
	for name, read := range readings {
		lanes := read.lanes()
		for i, lane := range lanes {
			if !isUniform(lane) {
				t.Errorf("%s()[%d] has the wrong distribution", name, i)
			}
			for j := range i {
				if !areIndependent(lane, lanes[j]) {
					t.Errorf("%s()[%d] and [%d] are not independent", name, i, j)
				}
			}
		}
		if isUniform(mapped(lanes[0], func(u float64) float64 { return u * 0.98 })) || areIndependent(lanes[0], lanes[0]) {
			t.Errorf("%s: a planted fault went unnoticed", name)
		}
	}
}

func TestExtremeBitsStayInRange(t *testing.T) {
	const full = math.MaxUint32
	for _, b := range []gmath.Bits{{}, {full, full, full, full}} {
		for name, read := range readings {
			for _, v := range read(b) {
				if inside := v > 0 && v < 1; !inside && (name != "Normal64" || v != 1) { // Its tail is too thin for normalCDF.
					t.Errorf("%s of %x is out of range: %v", name, b, v)
				}
			}
		}
	}
	if z32, z64 := (gmath.Bits{}).Normal32()[0], (gmath.Bits{}).Normal64()[0]; int(10*z32) != 67 || int(10*z64) != 94 {
		t.Errorf("the tails reach %v and %v, want 6.7 and 9.4", z32, z64)
	}
}
