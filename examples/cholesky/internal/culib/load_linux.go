//go:build amd64 || arm64

package culib

import (
	"errors"
	"fmt"

	"github.com/ebitengine/purego"
)

func load() error {
	cublas, err := open("libcublas.so.13", "libcublas.so.12", "libcublas.so.11")
	if err != nil {
		return err
	}
	cusolver, err := open("libcusolver.so.12", "libcusolver.so.11")
	if err != nil {
		return err
	}
	return errors.Join(
		bind(&blas.create, cublas, "cublasCreate_v2"),
		bind(&blas.setStream, cublas, "cublasSetStream_v2"),
		bind(&blas.destroy, cublas, "cublasDestroy_v2"),
		bind(&trsm, cublas, "cublasDtrsm_v2"),
		bind(&syrk, cublas, "cublasDsyrk_v2"),
		bind(&gemm, cublas, "cublasDgemm_v2"),
		bind(&solver.create, cusolver, "cusolverDnCreate"),
		bind(&solver.setStream, cusolver, "cusolverDnSetStream"),
		bind(&solver.destroy, cusolver, "cusolverDnDestroy"),
		bind(&potrfRoom, cusolver, "cusolverDnDpotrf_bufferSize"),
		bind(&potrf, cusolver, "cusolverDnDpotrf"),
	)
}

func open(names ...string) (library uintptr, err error) {
	for _, name := range names {
		if library, err = purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL); err == nil {
			return library, nil
		}
	}
	return 0, fmt.Errorf("none of %v is on the library path; install the CUDA toolkit", names)
}

func bind[F any](function *F, library uintptr, name string) error {
	address, err := purego.Dlsym(library, name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}
