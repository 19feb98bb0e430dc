package cases

import "github.com/gogears/gogears/bench/internal/harness"

const (
	installCUDA  = "install the CUDA toolkit and put nvcc on PATH"
	installConda = "install from conda-forge "
)

// The programs in ../peers.
var (
	openmp = &harness.Program{
		Files: []string{"openmp.cpp", "tasks.h", "serve.h"}, Flags: []string{"-fopenmp"},
		Header: "omp.h", Libraries: []string{"libgomp.so.1"}, Install: "install Debian's g++",
	}
	tbb = &harness.Program{
		Files: []string{"tbb.cpp", "tasks.h", "serve.h"}, Flags: []string{"-ltbb"},
		Header: "oneapi/tbb/flow_graph.h", Libraries: []string{"libtbb.so.12", "libtbbmalloc.so.2"},
		Install: "install Debian's g++ and libtbb-dev",
	}
	taskflow = &harness.Program{
		Files:  []string{"taskflow.cpp", "tasks.h", "serve.h"},
		Header: "taskflow/taskflow.hpp", Install: installConda + "taskflow=4.0.0 and add its include to CPATH",
	}
	vqsort = &harness.Program{
		Files: []string{"vqsort.cpp", "serve.h"}, Flags: []string{"-lhwy_contrib", "-lhwy"},
		Header: "hwy/contrib/sort/vqsort.h", Libraries: []string{"libhwy.so.1", "libhwy_contrib.so.1"},
		Install: installConda + "libhwy=1.4.0 and add its include to CPATH and its lib to LIBRARY_PATH",
	}
	gcc = &harness.Program{
		Files: []string{"gcc.cpp", "serve.h"}, Flags: []string{"-fopenmp", "-ffast-math", "-lmvec"}, Native: true,
		Header: "omp.h", Libraries: []string{"libgomp.so.1"}, Install: "install Debian's g++",
	}
	fftw = &harness.Program{
		Files: []string{"fftw.cpp", "serve.h"}, Flags: []string{"-fopenmp", "-lfftw3f_omp", "-lfftw3f"}, Tunes: true,
		Header: "fftw3.h", Libraries: []string{"libgomp.so.1", "libfftw3f.so.3", "libfftw3f_omp.so.3"},
		Install: "install Debian's g++ and libfftw3-dev",
	}
	cuda = &harness.Program{
		Files: []string{"cuda.cu", "device.cuh", "steps.cuh", "serve.h"}, Header: "cuda_runtime.h", Install: installCUDA,
	}
	cudaBitonic = &harness.Program{
		Files:  []string{"bitonic.cu", "bitonic_tiled.cuh", "device.cuh", "serve.h"},
		Header: "cuda_runtime.h", Install: installCUDA,
	}
	cub = &harness.Program{
		Files: []string{"cub.cu", "device.cuh", "serve.h"}, Header: "cub/device/device_radix_sort.cuh", Install: installCUDA,
	}
	cufft = &harness.Program{
		Files: []string{"cufft.cu", "device.cuh", "serve.h"}, Flags: []string{"-lcufft"},
		Header: "cufft.h", Install: installCUDA,
	}
	cudaCholesky = &harness.Program{
		Files:   []string{"cholesky.cu", "device.cuh", "serve.h"},
		Flags:   []string{"--extended-lambda", "--expt-relaxed-constexpr", "-lcuda", "-lcublas", "-lcusolver"},
		Header:  "cusolverDn.h",
		Install: cudastf.Install,
	}
	cudaGraph = &harness.Program{
		Files: []string{"cudagraph.cu", "device.cuh", "tasks.h", "serve.h"}, Header: "cuda_runtime.h", Install: installCUDA,
	}
	cudastf = &harness.Program{
		Files:   []string{"cudastf.cu", "device.cuh", "steps.cuh", "tasks.h", "serve.h"},
		Flags:   []string{"--extended-lambda", "--expt-relaxed-constexpr", "-lcuda"},
		Header:  "cuda/experimental/stf.cuh",
		Install: installCUDA + ", then " + installConda + "cccl=3.2.0 and add its include/cccl to CPATH",
	}
)
