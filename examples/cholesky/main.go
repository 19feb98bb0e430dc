// Command cholesky factors a random positive definite matrix in tiles, with gonum on the
// CPU and with cuBLAS and cuSOLVER on a GPU, and checks the residual.
package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/gogears/gogears/examples/cholesky/tiled"
	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
)

const (
	maxOrder = 1 << 17
	maxTiles = 256 // along a side, which makes 3 million gears
	// maxResidual is in units of n times the rounding error. A sound factor has less than 1.
	maxResidual = 10
)

func main() { cli.Main("cholesky", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	n := cmd.Count(2048, "the order of the matrix")
	side := cmd.Flags.Int("tile", 0, "the side of a tile (default an eighth of the order)")
	rt, err := cmd.Start()
	if err != nil {
		return err
	}
	if !cmd.Given("tile") {
		*side = max((*n+7)/8, 64)
	}
	switch {
	case *n > maxOrder:
		return cli.Usagef("-n is at most %d", maxOrder)
	case *side < 1 || *n > maxTiles*min(*side, maxOrder):
		return cli.Usagef("-tile has to be at least %d for this order", max((*n+maxTiles-1)/maxTiles, 1))
	}

	m := random(rt, *n, min(*side, maxOrder))
	// One gear fills each tile of the triangle, and those in row k, from 1, then have k more.
	rows := float64(len(m.Tiles))
	cmd.Measure(func(ended int64) float64 { return float64(ended) / (rows * (rows + 1) * (rows + 5) / 6) })
	if err := rt.Wait(ctx); err != nil {
		return err
	}
	start := time.Now()
	if err := tiled.Factor(rt, m, cmd.Device); err != nil {
		return err
	}
	if err := rt.Wait(ctx); err != nil {
		return err
	}
	elapsed := time.Since(start)
	residual, err := check(ctx, m, *n)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.Stdout, "factored order %d in tiles of %d at %.1f GFLOP/s, residual %.2g\n",
		*n, *side, math.Pow(float64(*n), 3)/3/float64(elapsed), residual)
	cmd.Report(cmd.Stdout, rt, elapsed)
	return nil
}

// element is that of the matrix at row y and column x, for y <= x. The diagonal outweighs
// the rest of its row, which makes the matrix positive definite.
func element(n, x, y int) float64 {
	if x == y {
		return float64(n)
	}
	var source rand.PCG
	source.Seed(uint64(x), uint64(y))
	return float64(int64(source.Uint64())) / (1 << 63)
}

func random(o gears.Owner, n, side int) tiled.Matrix {
	m := tiled.New(o, n, side)
	for at, t := range m.All() {
		shape := t.Shape()
		gears.Go(o, gears.Func("fill", func(c *gears.Context) error {
			values := t.Write(c)
			for i := range c.Indices() {
				x, y := at.X+i.X, at.Y+i.Y
				values[i.Y*shape.X+i.X] = element(n, max(x, y), min(x, y))
			}
			return nil
		}, t.Out()).Iterate(shape.X, shape.Y))
	}
	return m
}

// check compares Av with UᵀUv for a random v, and returns the largest difference in units of
// the rounding error of n additions. It takes the tiles.
func check(ctx context.Context, m tiled.Matrix, n int) (residual float64, err error) {
	factor := map[gears.Index][]float64{}
	for at, t := range m.All() {
		if factor[at], err = t.Take(ctx); err != nil {
			return 0, err
		}
	}
	each := func(visit func(x, y int, u float64)) {
		for at, t := range m.All() {
			values, width := factor[at], t.Shape().X
			for y := range t.Shape().Y {
				for x := max(at.Y+y-at.X, 0); x < width; x++ {
					visit(at.X+x, at.Y+y, values[y*width+x])
				}
			}
		}
	}
	v, uv, difference := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range v {
		v[i] = 1 + element(n, i, -1)/2
	}
	each(func(x, y int, u float64) { uv[y] += u * v[x] })
	each(func(x, y int, u float64) {
		a := element(n, x, y)
		if difference[x] += u*uv[y] - a*v[y]; x != y {
			difference[y] -= a * v[x]
		}
	})
	for _, d := range difference {
		residual = max(residual, math.Abs(d)/(float64(n)*float64(n)*0x1p-52))
	}
	if !(residual <= maxResidual) {
		return residual, fmt.Errorf("the factor is wrong: its residual is %.3g", residual)
	}
	return residual, nil
}
