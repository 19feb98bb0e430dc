// Package faulty has kernels for gearstest's tests. Their conflicts depend on data, so
// gearsc lets them through.
package faulty

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// Scatter conflicts if two of to are equal.
//
//gears:kernel
//gears:portable
func Scatter(i gears.Index, to, out []int32) {
	out[to[i.X]] = 1
}

// Gather conflicts if one of from is not its own index.
//
//gears:kernel
//gears:portable
func Gather(i gears.Index, from, a []int32) {
	a[i.X] = a[from[i.X]]
}

// Rotate lacks a barrier, unless by is 0.
//
//gears:kernel
//gears:portable
func Rotate(b gears.Block, by int, a []int32) {
	var tile [64]int32
	for t := range b.Threads(len(tile)) {
		tile[t] = a[t]
		a[t] = tile[(t+by)&63]
	}
}

// Rotated has it.
//
//gears:kernel
//gears:portable
func Rotated(b gears.Block, by int, a []int32) {
	var tile [64]int32
	for t := range b.Threads(len(tile)) {
		tile[t] = a[t]
	}
	for t := range b.Threads(len(tile)) {
		a[t] = tile[(t+by)&63]
	}
}

// Compact keeps the odd numbers, in the order that the atomics happen to have.
//
//gears:kernel
//gears:portable
func Compact(i gears.Index, in, out []int32, n *int32) {
	if in[i.X]&1 != 0 {
		out[gears.AtomicAdd(n, 1)] = in[i.X]
	}
}

// Double is right.
//
//gears:kernel
//gears:portable
func Double(i gears.Index, in, out gears.Grid[int32]) {
	out.Set(i.X, i.Y, 2*in.At(i.X, i.Y))
}
