package main

import "github.com/gogears/gogears/gears/gmath/internal/precise"

type number = precise.Real

var one = precise.Of(1)

// A polynomial becomes one generic function with a body for each width.
type polynomial struct {
	name, meaning  string
	single, double target
}

func both(name, meaning string, t target) polynomial { return polynomial{name, meaning, t, t} }

func polynomials() []polynomial {
	const (
		logRatio = 0.02944 // the square of (√2-1)/(√2+1)
		quadrant = 0.625   // a little over (π/4)², since the quadrant is picked in working precision
	)
	return []polynomial{
		both("expPoly", "(e^x - 1 - x)/x², for |x| ≤ ½·ln 2", target{-0.347, 0.347, expTail, 0.3}),
		both("exp2Poly", "(2^x - 1)/x, for |x| ≤ ½", target{-0.5, 0.5, exp2Tail, 0.3}),
		{"logPoly", "(log(1+x) - x)/x² in float32, and (atanh s - s)/s³ with x = s² in float64",
			target{-0.293, 0.4143, logTail, 0.3}, target{0, logRatio, odd(atanh), 0.1}},
		{"logWidePoly", "(atanh s - s - s³/3)/s⁵, with x = s²",
			target{0, logRatio, atanhTail, 0x1p-10}, target{0, logRatio, atanhTail, 0x1p-13}},
		both("sinPoly", "(sin r - r)/r³, with x = r² and |r| ≤ π/4", target{0, quadrant, odd(precise.Sin), 0.2}),
		both("cosPoly", "(cos r - 1)/r², with x = r² and |r| ≤ π/4", target{0, quadrant, cosTail, 0.2}),
		both("asinPoly", "(asin r - r)/r³, with x = r² ≤ ¼", target{0, 0.25, odd(precise.Asin), 0.2}),
		both("atanPoly", "(atan r - r)/r³, with x = r² ≤ 1", target{0, 1, odd(precise.Atan), 0.4}),
		both("sinhPoly", "(sinh r - r)/r³, with x = r² ≤ 1", target{0, 1, odd(precise.Sinh), 0.2}),
		both("tanhPoly", "(tanh r - r)/r³, with x = r² and |r| ≤ ⅝", target{0, 0.390625, odd(precise.Tanh), 0.2}),
		both("erfPoly", "erf(r)/r - 1, with x = r² ≤ 1", target{0, 1, erfTail, 0.3}),
		{"erfcPoly", "(a+c)·exp(a²)·erfc a, with x = (a-c)/(a+c), where c is 2 in float32 and 4 in float64",
			target{-1, 0.672, scaledErfc(2), 0.7}, target{-1, 0.746, scaledErfc(4), 0.7}},
		{"cbrtPoly", "∛x to five digits, for √½ ≤ x ≤ √2",
			target{0.707, 1.4143, cbrt, 0x1p8}, target{0.707, 1.4143, cbrt, 0x1p37}},
	}
}

// odd approximates f(r) as r + r³·P(r²).
func odd(f func(number) number) func(number) (number, number) {
	return func(x number) (number, number) {
		r := x.Sqrt()
		return tail(f(r), r, r.Mul(x))
	}
}

// tail approximates y as head + factor·P.
func tail(y, head, factor number) (value, weight number) {
	return y.Sub(head).Quo(factor), factor.Quo(y)
}

func atanh(s number) number { return precise.Log1p(s).Sub(precise.Log1p(s.Neg())).Scale(-1) }

func expTail(x number) (value, weight number) { return tail(precise.Expm1(x), x, x.Mul(x)) }

func exp2Tail(x number) (value, weight number) { return tail(precise.Pow(precise.Of(2), x), one, x) }

func logTail(x number) (value, weight number) { return tail(precise.Log1p(x), x, x.Mul(x)) }

func cosTail(x number) (value, weight number) { return tail(precise.Cos(x.Sqrt()), one, x) }

func atanhTail(x number) (value, weight number) {
	s := x.Sqrt()
	return tail(atanh(s), s.Add(s.Mul(x).Quo(precise.Of(3))), s.Mul(x).Mul(x))
}

func erfTail(x number) (value, weight number) {
	r := x.Sqrt()
	return tail(precise.Erf(r), r, r)
}

func scaledErfc(centre float64) func(number) (number, number) {
	c := precise.Of(centre)
	return func(x number) (number, number) {
		a := c.Mul(one.Add(x)).Quo(one.Sub(x))
		return tail(a.Add(c).Mul(precise.Exp(a.Mul(a))).Mul(precise.Erfc(a)), precise.Of(0), one)
	}
}

func cbrt(x number) (value, weight number) {
	return tail(precise.Pow(x, one.Quo(precise.Of(3))), precise.Of(0), one)
}

// A constant is split into floats, each the rounding of what the earlier ones leave over.
type constant struct {
	name, meaning string
	value         number
	parts         int
}

func constants() []constant {
	return []constant{
		{"ln2", "ln 2", precise.Ln2, 2},
		{"log2E", "1/ln 2", one.Quo(precise.Ln2), 2},
		{"log10E", "1/ln 10", one.Quo(precise.Log(precise.Of(10))), 2},
		{"third", "⅓", one.Quo(precise.Of(3)), 2},
		{"halfPi", "π/2", precise.Pi.Scale(-1), 3},
	}
}
