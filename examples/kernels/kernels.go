// Package kernels holds the small kernels that docs/kernels.md shows.
package kernels

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// Saxpy adds a times x to y.
//
//gears:kernel
func Saxpy(i gears.Index, a float32, x, y []float32) {
	y[i.X] += a * x[i.X]
}

// Add sums two matrices.
//
//gears:kernel T=int32,float64
func Add[T int32 | float64](i gears.Index, a, b, sum gears.Grid[T]) {
	sum.Set(i.X, i.Y, a.At(i.X, i.Y)+b.At(i.X, i.Y))
}

// RowSums sums each row of a matrix, with one block for each row.
//
//gears:kernel
func RowSums(b gears.Block, matrix gears.Grid[float32], sums []float32) {
	var partial [128]float32 // shared by the block
	row := matrix.Row(b.X)
	for t := range b.Threads(len(partial)) {
		for x := t; x < len(row); x += len(partial) {
			partial[t] += row[x]
		}
	}
	for half := len(partial) / 2; half > 0; half /= 2 {
		for t := range b.Threads(half) {
			partial[t] += partial[t+half]
		}
	}
	sums[b.X] = partial[0]
}

// Dot contributes one product to a dot product.
//
//gears:kernel
//gears:reduce gears.Sum
func Dot(i gears.Index, x, y []float32) float32 { return x[i.X] * y[i.X] }
