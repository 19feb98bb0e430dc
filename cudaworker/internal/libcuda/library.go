// Package libcuda binds the NVIDIA driver's library at run time, without cgo.
package libcuda

import (
	"fmt"
	"sync"

	"github.com/gogears/gogears/internal/cuda"
)

// Load opens the driver's library, once for the process, and never closes it.
// Its error wraps [cuda.ErrNoDriver].
func Load() (cuda.Driver, error) { return load() }

var load = sync.OnceValues(func() (cuda.Driver, error) {
	lookup, err := open()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cuda.ErrNoDriver, err)
	}
	return bind(lookup)
})

// A symbol is one of the driver's functions.
type symbol int

const (
	cuInit symbol = iota
	cuDriverGetVersion
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceTotalMem
	cuDeviceGetAttribute
	cuDevicePrimaryCtxRetain
	cuDevicePrimaryCtxRelease
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuStreamCreate
	cuStreamDestroy
	cuStreamSynchronize
	cuStreamWaitEvent
	cuEventCreate
	cuEventDestroy
	cuEventRecord
	cuEventQuery
	cuEventSynchronize
	cuEventElapsedTime
	cuMemPoolCreate
	cuMemPoolDestroy
	cuMemPoolSetAttribute
	cuMemPoolGetAttribute
	cuMemPoolTrimTo
	cuMemGetInfo
	cuMemAllocFromPoolAsync
	cuMemFreeAsync
	cuMemsetD8Async
	cuMemHostAlloc
	cuMemHostRegister
	cuMemHostUnregister
	cuMemFreeHost
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuMemcpy2DAsync
	cuMemsetD2D8Async
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuFuncGetAttribute
	cuFuncSetAttribute
	cuLaunchKernel
	cuGraphCreate
	cuGraphDestroy
	cuGraphAddKernelNode
	cuGraphInstantiateWithFlags
	cuGraphExecKernelNodeSetParams
	cuGraphLaunch
	cuGraphExecDestroy

	// Drivers before CUDA 12 lack the rest.
	cuLibraryLoadData
	cuLibraryGetModule
	cuLibraryUnload
	symbols
)

// Where a name has a _v2 form, the plain one keeps an older calling convention.
// For a graph's kernel nodes that is the one wanted, as older drivers have it too.
var names = [symbols]string{
	cuInit:                    "cuInit",
	cuDriverGetVersion:        "cuDriverGetVersion",
	cuDeviceGetCount:          "cuDeviceGetCount",
	cuDeviceGet:               "cuDeviceGet",
	cuDeviceGetName:           "cuDeviceGetName",
	cuDeviceTotalMem:          "cuDeviceTotalMem_v2",
	cuDeviceGetAttribute:      "cuDeviceGetAttribute",
	cuDevicePrimaryCtxRetain:  "cuDevicePrimaryCtxRetain",
	cuDevicePrimaryCtxRelease: "cuDevicePrimaryCtxRelease_v2",
	cuCtxPushCurrent:          "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:           "cuCtxPopCurrent_v2",
	cuStreamCreate:            "cuStreamCreate",
	cuStreamDestroy:           "cuStreamDestroy_v2",
	cuStreamSynchronize:       "cuStreamSynchronize",
	cuStreamWaitEvent:         "cuStreamWaitEvent",
	cuEventCreate:             "cuEventCreate",
	cuEventDestroy:            "cuEventDestroy_v2",
	cuEventRecord:             "cuEventRecord",
	cuEventQuery:              "cuEventQuery",
	cuEventSynchronize:        "cuEventSynchronize",
	cuEventElapsedTime:        "cuEventElapsedTime",
	cuMemPoolCreate:           "cuMemPoolCreate",
	cuMemPoolDestroy:          "cuMemPoolDestroy",
	cuMemPoolSetAttribute:     "cuMemPoolSetAttribute",
	cuMemPoolGetAttribute:     "cuMemPoolGetAttribute",
	cuMemGetInfo:              "cuMemGetInfo_v2",
	cuMemPoolTrimTo:           "cuMemPoolTrimTo",
	cuMemAllocFromPoolAsync:   "cuMemAllocFromPoolAsync",
	cuMemFreeAsync:            "cuMemFreeAsync",
	cuMemsetD8Async:           "cuMemsetD8Async",
	cuMemHostAlloc:            "cuMemHostAlloc",
	cuMemHostRegister:         "cuMemHostRegister_v2",
	cuMemHostUnregister:       "cuMemHostUnregister",
	cuMemFreeHost:             "cuMemFreeHost",
	cuMemcpyHtoDAsync:         "cuMemcpyHtoDAsync_v2",
	cuMemcpyDtoHAsync:         "cuMemcpyDtoHAsync_v2",
	cuMemcpy2DAsync:           "cuMemcpy2DAsync_v2",
	cuMemsetD2D8Async:         "cuMemsetD2D8Async",
	cuModuleLoadDataEx:        "cuModuleLoadDataEx",
	cuModuleUnload:            "cuModuleUnload",
	cuModuleGetFunction:       "cuModuleGetFunction",
	cuFuncGetAttribute:        "cuFuncGetAttribute",
	cuFuncSetAttribute:        "cuFuncSetAttribute",
	cuLaunchKernel:            "cuLaunchKernel",

	cuGraphCreate:                  "cuGraphCreate",
	cuGraphDestroy:                 "cuGraphDestroy",
	cuGraphAddKernelNode:           "cuGraphAddKernelNode",
	cuGraphInstantiateWithFlags:    "cuGraphInstantiateWithFlags",
	cuGraphExecKernelNodeSetParams: "cuGraphExecKernelNodeSetParams",
	cuGraphLaunch:                  "cuGraphLaunch",
	cuGraphExecDestroy:             "cuGraphExecDestroy",

	cuLibraryLoadData:  "cuLibraryLoadData",
	cuLibraryGetModule: "cuLibraryGetModule",
	cuLibraryUnload:    "cuLibraryUnload",
}

type driver struct {
	addresses [symbols]uintptr
	libraries libraries
}

type lookupFunc func(name string) (uintptr, error)

func bind(lookup lookupFunc) (cuda.Driver, error) {
	d := &driver{libraries: libraries{of: map[cuda.Module]uintptr{}}}
	for s, name := range names {
		var err error
		if d.addresses[s], err = lookup(name); err != nil && symbol(s) < cuLibraryLoadData {
			return nil, fmt.Errorf("%w for CUDA 11.4 or later: the installed one lacks %s", cuda.ErrNoDriver, name)
		}
	}
	return d, nil
}
