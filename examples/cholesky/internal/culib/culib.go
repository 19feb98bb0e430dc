// Package culib binds the few functions of cuBLAS and cuSOLVER that a Cholesky
// factorisation needs. Matrices are column-major, and factors lower-triangular.
package culib

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/gogears/gogears/cudaworker"
)

// A Matrix is on the device, with its columns one after another.
type Matrix struct {
	Address       uintptr
	Rows, Columns int32
}

// The values of the libraries' enumerations.
const (
	lower, right, nonUnit = 0, 1, 0
	plain, transposed     = 0, 1
)

type (
	handle uintptr
	status int32
)

// handleFunctions are what both libraries have.
type handleFunctions struct {
	create    func(*handle) status
	setStream func(handle, uintptr) status
	destroy   func(handle) status
}

var (
	blas, solver handleFunctions

	trsm func(h handle, side, fill, op, diagonal, m, n int32, alpha *float64, a uintptr, lda int32, b uintptr, ldb int32) status
	syrk func(h handle, fill, op, n, k int32, alpha *float64, a uintptr, lda int32, beta *float64, c uintptr, ldc int32) status
	gemm func(h handle, opA, opB, m, n, k int32, alpha *float64, a uintptr, lda int32, b uintptr, ldb int32, beta *float64, c uintptr, ldc int32) status

	potrfRoom func(h handle, fill, n int32, a uintptr, lda int32, elements *int32) status
	potrf     func(h handle, fill, n int32, a uintptr, lda int32, room uintptr, elements int32, info uintptr) status

	one, minusOne = 1.0, -1.0
)

// Load opens both libraries, once.
var Load = sync.OnceValue(load)

func (s status) check(function string) error {
	if s != 0 {
		return fmt.Errorf("%s gives status %d", function, s)
	}
	return nil
}

func (f *handleFunctions) perStream(library string) *cudaworker.PerStream[handle] {
	return &cudaworker.PerStream[handle]{
		Create: func(c *cudaworker.Call) (h handle, err error) {
			if err := f.create(&h).check(library + "Create"); err != nil {
				return 0, err
			}
			if err := f.setStream(h, c.Stream()).check(library + "SetStream"); err != nil {
				return 0, cmp.Or(err, f.destroy(h).check(library+"Destroy"))
			}
			return h, nil
		},
		Destroy: func(h handle) error { return f.destroy(h).check(library + "Destroy") },
	}
}

var blasHandles, solverHandles = blas.perStream("cublas"), solver.perStream("cusolverDn")

// Factor replaces a with its factor. It sets the int32 at info to 0, or else a is not
// positive definite.
func Factor(c *cudaworker.Call, a Matrix, info uintptr) error {
	h, err := solverHandles.Get(c)
	if err != nil {
		return err
	}
	var elements int32
	if err := potrfRoom(h, lower, a.Rows, a.Address, a.Rows, &elements).check("cusolverDnDpotrf_bufferSize"); err != nil {
		return err
	}
	room, err := c.Scratch(8 * int(elements))
	if err != nil {
		return err
	}
	return potrf(h, lower, a.Rows, a.Address, a.Rows, room, elements, info).check("cusolverDnDpotrf")
}

// Solve replaces b with b L⁻ᵀ.
func Solve(c *cudaworker.Call, l, b Matrix) error {
	h, err := blasHandles.Get(c)
	if err != nil {
		return err
	}
	return trsm(h, right, lower, transposed, nonUnit, b.Rows, b.Columns, &one, l.Address, l.Rows, b.Address, b.Rows).check("cublasDtrsm")
}

// SubtractSquare takes a aᵀ from the lower triangle of from.
func SubtractSquare(c *cudaworker.Call, from, a Matrix) error {
	h, err := blasHandles.Get(c)
	if err != nil {
		return err
	}
	return syrk(h, lower, plain, a.Rows, a.Columns, &minusOne, a.Address, a.Rows, &one, from.Address, from.Rows).check("cublasDsyrk")
}

// SubtractProduct takes a bᵀ from from.
func SubtractProduct(c *cudaworker.Call, from, a, b Matrix) error {
	h, err := blasHandles.Get(c)
	if err != nil {
		return err
	}
	return gemm(h, plain, transposed, a.Rows, b.Rows, a.Columns, &minusOne, a.Address, a.Rows, b.Address, b.Rows, &one, from.Address, from.Rows).check("cublasDgemm")
}
