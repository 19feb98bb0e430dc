package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/gogears/gogears/gears/gmath/internal/precise"
)

const (
	sampleCount = 160
	maxTerms    = 30
)

// A target is a function to approximate by a polynomial on an interval.
type target struct {
	lo, hi float64
	// at returns the wanted value, and how much of a relative error in the final result a unit
	// error in that value causes.
	at func(x precise.Real) (value, weight precise.Real)
	// tolerance is the largest weighted error to accept, in units of the format's rounding error.
	tolerance float64
}

type sample struct{ x, value, weight precise.Real }

// A format is a floating-point type that coefficients are rounded to.
type format struct {
	bits  int
	unit  float64
	round func(precise.Real) float64
}

var (
	single = format{32, 0x1p-24, func(x precise.Real) float64 { return float64(x.Float32()) }}
	double = format{64, 0x1p-53, precise.Real.Float64}
)

// fit returns the coefficients, constant first, of the shortest polynomial within tolerance.
func (t target) fit(f format) ([]float64, error) {
	samples := t.samples()
	for terms := 1; terms <= maxTerms; terms++ {
		if c := leastSquares(samples, terms, f); worstError(samples, c) <= t.tolerance*f.unit {
			return c, nil
		}
	}
	return nil, fmt.Errorf("no float%d polynomial of up to %d terms is close enough", f.bits, maxTerms)
}

// samples lie at Chebyshev nodes, where least squares comes close to the minimax polynomial.
func (t target) samples() []sample {
	lo, hi := precise.Of(t.lo), precise.Of(t.hi)
	samples := make([]sample, sampleCount)
	for i := range samples {
		node := precise.Cos(precise.Pi.Mul(precise.Of(float64(2*i + 1))).Quo(precise.Of(2 * sampleCount)))
		x := hi.Add(lo).Add(hi.Sub(lo).Mul(node)).Scale(-1)
		value, weight := t.at(x)
		samples[i] = sample{x, value, weight}
	}
	return samples
}

// leastSquares eliminates from the highest power down and rounds each coefficient as it is
// found, so that the higher coefficients make up for the rounding of the lower ones.
func leastSquares(samples []sample, terms int, f format) []float64 {
	rows := normalEquations(samples, terms)
	for pivot := terms - 1; pivot > 0; pivot-- {
		for _, row := range rows[:pivot] {
			factor := row[pivot].Quo(rows[pivot][pivot])
			for j := range row {
				row[j] = row[j].Sub(factor.Mul(rows[pivot][j]))
			}
		}
	}
	c := make([]float64, terms)
	for i, row := range rows {
		rest := row[terms]
		for j := range i {
			rest = rest.Sub(row[j].Mul(precise.Of(c[j])))
		}
		c[i] = f.round(rest.Quo(row[i]))
	}
	return c
}

// normalEquations returns one row for each term, with the right-hand side last.
func normalEquations(samples []sample, terms int) [][]precise.Real {
	moments, sides := make([]precise.Real, 2*terms), make([]precise.Real, 2*terms)
	for i := range moments {
		moments[i], sides[i] = precise.Of(0), precise.Of(0)
	}
	for _, s := range samples {
		power := s.weight.Mul(s.weight)
		for i := range moments {
			moments[i], sides[i] = moments[i].Add(power), sides[i].Add(power.Mul(s.value))
			power = power.Mul(s.x)
		}
	}
	rows := make([][]precise.Real, terms)
	for i := range rows {
		rows[i] = append(append(rows[i], moments[i:i+terms]...), sides[i])
	}
	return rows
}

func worstError(samples []sample, c []float64) float64 {
	worst := 0.0
	for _, s := range samples {
		p := precise.Of(0)
		for _, coefficient := range slices.Backward(c) {
			p = p.Mul(s.x).Add(precise.Of(coefficient))
		}
		worst = max(worst, math.Abs(p.Sub(s.value).Mul(s.weight).Float64()))
	}
	return worst
}
