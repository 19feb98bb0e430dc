// Package gmath is mathematics for kernels: the usual functions for float32 and float64, and a
// counter-based random generator.
//
// Each function gives the same bits on every CPU and GPU, NaN payloads aside, because it is built
// only from operations that IEEE 754 rounds exactly. Special values are those of the function of
// the same name in package math. Error bounds are in units in the last place (ulp) of the exact
// result, and hold over the whole domain for both widths.
package gmath

// Go may fuse a product into a later sum, even across statements and inlined calls, unless a
// conversion stands between. So each product in this package is written T(a*b), or is part of an
// explicit FMA. A test enforces that.

//go:generate go run ./internal/fit
