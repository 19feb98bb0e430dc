package tiled

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/cholesky/internal/culib"
	"github.com/gogears/gogears/gears"
)

// ErrNotPositive fails every tile of a matrix that has no factor.
var ErrNotPositive = errors.New("the matrix is not positive definite")

type tile = *gears.Array[float64]

// Factor spawns the gears that replace A with the upper-triangular U for which A = UᵀU.
// It leaves what lies below the diagonal of a tile as it is. Without cuBLAS and
// cuSOLVER they run on the CPU, and asking for a GPU is an error.
func Factor(o gears.Owner, m Matrix, device gears.Device) error {
	f := factoring{o, m.Tiles, device, nil}
	if device != gears.CPU {
		if err := culib.Load(); err != nil && device == gears.GPU {
			return err
		} else if err != nil {
			f.device = gears.CPU
		}
	}
	// The next row goes ahead of the rest of each update, since all that follows needs it.
	for k := range f.tiles {
		if k > 0 {
			f.update(k-1, k)
		}
		f.finish(k)
		for i := k + 1; k > 0 && i < len(f.tiles); i++ {
			f.update(k-1, i)
		}
	}
	f.judge(m)
	return nil
}

type factoring struct {
	owner   gears.Owner
	tiles   [][]tile
	device  gears.Device
	defects []*gears.Value[int32] // of each tile on the diagonal
}

func (f *factoring) spawn(name string, cpu func(*gears.Context) error, gpu func(*cudaworker.Call) error, args ...gears.Arg) {
	gears.Go(f.owner, gears.Func(name, cpu, args...).GPU(cudaworker.Library(name, gpu)).On(f.device))
}

// finish turns row k into that of the factor.
func (f *factoring) finish(k int) {
	diagonal, defect := f.tiles[k][k], gears.NewValue(f.owner, int32(0))
	f.defects = append(f.defects, defect)
	f.spawn("potrf", func(c *gears.Context) error {
		*defect.Write(c) = 0
		if _, positive := lapack64.Potrf(symmetric(diagonal, diagonal.Write(c))); !positive {
			*defect.Write(c) = 1
		}
		return nil
	}, func(c *cudaworker.Call) error {
		return culib.Factor(c, transpose(diagonal, c.Write(diagonal)), c.Write(defect))
	}, diagonal.InOut(), defect.Out())

	for _, b := range f.tiles[k][k+1:] {
		f.spawn("trsm", func(c *gears.Context) error {
			n := diagonal.Shape().X
			u := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: n, Data: diagonal.Read(c)}
			blas64.Trsm(blas.Left, blas.Trans, 1, u, general(b, b.Write(c)))
			return nil
		}, func(c *cudaworker.Call) error {
			return culib.Solve(c, transpose(diagonal, c.Read(diagonal)), transpose(b, c.Write(b)))
		}, diagonal.In(), b.InOut())
	}
}

// update takes from row i what row k of the factor accounts for.
func (f *factoring) update(k, i int) {
	a, diagonal := f.tiles[k][i], f.tiles[i][i]
	f.spawn("syrk", func(c *gears.Context) error {
		blas64.Syrk(blas.Trans, -1, general(a, a.Read(c)), 1, symmetric(diagonal, diagonal.Write(c)))
		return nil
	}, func(c *cudaworker.Call) error {
		return culib.SubtractSquare(c, transpose(diagonal, c.Write(diagonal)), transpose(a, c.Read(a)))
	}, a.In(), diagonal.InOut())

	for j := i + 1; j < len(f.tiles); j++ {
		b, from := f.tiles[k][j], f.tiles[i][j]
		f.spawn("gemm", func(c *gears.Context) error {
			blas64.Gemm(blas.Trans, blas.NoTrans, -1, general(a, a.Read(c)), general(b, b.Read(c)), 1, general(from, from.Write(c)))
			return nil
		}, func(c *cudaworker.Call) error {
			return culib.SubtractProduct(c, transpose(from, c.Write(from)), transpose(b, c.Read(b)), transpose(a, c.Read(a)))
		}, a.In(), b.In(), from.InOut())
	}
}

// judge holds every tile, so that none reads as good before the verdict. It reads none,
// and so moves none.
func (f *factoring) judge(m Matrix) {
	var args []gears.Arg
	for _, t := range m.All() {
		args = append(args, t.InOut())
	}
	for _, defect := range f.defects {
		args = append(args, defect.In())
	}
	gears.Go(f.owner, gears.Func("cholesky", func(c *gears.Context) error {
		for k, defect := range f.defects {
			if defect.Read(c) != 0 {
				return fmt.Errorf("%w: that shows in the rows from %d on", ErrNotPositive, k*m.Side)
			}
		}
		return nil
	}, args...))
	for _, defect := range f.defects {
		f.owner.Release(defect)
	}
}

func general(t tile, values []float64) blas64.General {
	return blas64.General{Rows: t.Shape().Y, Cols: t.Shape().X, Stride: t.Shape().X, Data: values}
}

func symmetric(t tile, values []float64) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Upper, N: t.Shape().X, Stride: t.Shape().X, Data: values}
}

// transpose is what a column-major library sees of a tile: U becomes L.
func transpose(t tile, address uintptr) culib.Matrix {
	return culib.Matrix{Address: address, Rows: int32(t.Shape().X), Columns: int32(t.Shape().Y)}
}
