package main

import (
	"errors"
	"runtime"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
)

const (
	inContainer = "in a container, pass the GPU in, as docker run --gpus all does"
	update      = "install a newer NVIDIA driver"
)

// remedies are tried in order.
var remedies = []struct {
	cause error
	text  string
}{
	{errOldGPU, "kernels in Go need compute capability 7.5 or later; hide this GPU with CUDA_VISIBLE_DEVICES"},
	{errWrong, "test the hardware; if it is sound, report this output as a fault in gogears"},
	{cuda.StubLibrary, "take the toolkit's stubs folder off the library path, and install the NVIDIA driver"},
	{cuda.NoDevice, "see whether nvidia-smi lists the GPU, and whether CUDA_VISIBLE_DEVICES hides it; " + inContainer},
	{cuda.SystemDriverMismatch, "restart the machine, which loads the updated driver's kernel module"},
	{cuda.SystemNotReady, "start the nvidia-fabricmanager service, in the driver's version"},
	{cuda.DeviceUnavailable, "see with nvidia-smi which process holds the GPU, and what its compute mode is"},
	{cuda.JITCompilerNotFound, "install the driver's PTX compiler, libnvidia-ptxjitcompiler"},
	{cuda.JITDisabled, "unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT"},
	{cuda.UnsupportedPTXVersion, update},
	{cuda.NotSupported, update + "; on a virtual GPU, enable unified memory, which memory pools need"},
	{cuda.OutOfMemory, "see with nvidia-smi which processes hold the GPU's memory"},
	{gears.ErrOutOfMemory, "see with nvidia-smi which processes hold the GPU's memory"},
	{gears.ErrDeviceLost, "run nvidia-smi, and look for Xid errors in the system's log"},
}

// advice says what to do about an error, if there is more to say than it does.
func advice(err error) string {
	for _, remedy := range remedies {
		if errors.Is(err, remedy.cause) {
			return remedy.text
		}
	}
	if errors.Is(err, cuda.ErrNoDriver) && (runtime.GOOS == "linux" || runtime.GOOS == "windows") {
		return "if there is an NVIDIA GPU, install its driver, version 470 or later; " + inContainer + ". The CUDA toolkit is not needed"
	}
	return ""
}
