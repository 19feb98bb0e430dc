// Package tiled is a Cholesky factorisation in square tiles. Each step is a gear
// with two bodies: gonum on the CPU, and cuBLAS or cuSOLVER on a GPU.
package tiled

import (
	"fmt"
	"iter"

	"github.com/gogears/gogears/gears"
)

// A Matrix is the upper triangle of a symmetric matrix, or a factor.
type Matrix struct {
	// Tiles[i][j] is in row i and column j, and is nil below the diagonal. Those of the
	// last row and column may be smaller than the others.
	Tiles [][]*gears.Array[float64]
	Side  int // of a whole tile
}

// New makes an n by n matrix of zeros.
func New(o gears.Owner, n, side int) Matrix {
	m := Matrix{make([][]*gears.Array[float64], (n+side-1)/side), side}
	for i := range m.Tiles {
		m.Tiles[i] = make([]*gears.Array[float64], len(m.Tiles))
		for j := i; j < len(m.Tiles); j++ {
			m.Tiles[i][j] = gears.NewArray[float64](o, min(side, n-j*side), min(side, n-i*side)).Named(fmt.Sprintf("tile %d,%d", i, j))
		}
	}
	return m
}

// All yields each tile with the place of its first element in the matrix.
func (m Matrix) All() iter.Seq2[gears.Index, *gears.Array[float64]] {
	return func(yield func(gears.Index, *gears.Array[float64]) bool) {
		for i, row := range m.Tiles {
			for j := i; j < len(row); j++ {
				if !yield(gears.Index{X: j * m.Side, Y: i * m.Side}, row[j]) {
					return
				}
			}
		}
	}
}
