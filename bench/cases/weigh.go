package cases

import "github.com/gogears/gogears/gears"

// weigh fills the tile of the Cholesky case's matrix that starts at left and top.
//
//gears:kernel
//gears:portable
func weigh(i gears.Index, left, top int, weights []float64, tile gears.Grid[float64]) {
	x, y := left+i.X, top+i.Y
	tile.Set(i.X, i.Y, weights[x]*weights[y]*float64(min(x, y)+1))
}
