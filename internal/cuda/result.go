//nolint:errname // results keep the driver's names, as syscall.Errno does
package cuda

import (
	"errors"
	"fmt"
)

// ErrNoDriver says that the driver's library is missing or cannot be used.
var ErrNoDriver = errors.New("no NVIDIA driver")

// A Result is the driver's code for a failed call (CUresult).
type Result int32

// The results that have a description. Others are reported by number.
const (
	InvalidValue          Result = 1
	OutOfMemory           Result = 2
	NotInitialized        Result = 3
	Deinitialized         Result = 4
	StubLibrary           Result = 34
	DeviceUnavailable     Result = 46
	NoDevice              Result = 100
	InvalidDevice         Result = 101
	InvalidImage          Result = 200
	InvalidContext        Result = 201
	NoBinaryForGPU        Result = 209
	ECCUncorrectable      Result = 214
	InvalidPTX            Result = 218
	NVLinkUncorrectable   Result = 220
	JITCompilerNotFound   Result = 221
	UnsupportedPTXVersion Result = 222
	JITDisabled           Result = 223
	Contained             Result = 226
	OperatingSystem       Result = 304
	InvalidHandle         Result = 400
	NotFound              Result = 500
	NotReady              Result = 600
	IllegalAddress        Result = 700
	LaunchOutOfResources  Result = 701
	LaunchTimeout         Result = 702
	ContextIsDestroyed    Result = 709
	Assert                Result = 710
	HardwareStackError    Result = 714
	IllegalInstruction    Result = 715
	MisalignedAddress     Result = 716
	InvalidAddressSpace   Result = 717
	InvalidPC             Result = 718
	LaunchFailed          Result = 719
	TensorMemoryLeak      Result = 721
	NotPermitted          Result = 800
	NotSupported          Result = 801
	SystemNotReady        Result = 802
	SystemDriverMismatch  Result = 803
	MPSClientTerminated   Result = 810
	ExternalDevice        Result = 911
	Unknown               Result = 999
)

var descriptions = map[Result]struct {
	name, meaning string
	fatal         bool
}{
	InvalidValue:          {"INVALID_VALUE", "an argument is out of range", false},
	OutOfMemory:           {"OUT_OF_MEMORY", "not enough memory", false},
	NotInitialized:        {"NOT_INITIALIZED", "the driver has not been started", false},
	Deinitialized:         {"DEINITIALIZED", "the driver is shutting down", true},
	StubLibrary:           {"STUB_LIBRARY", "the library found is the toolkit's stub, not a driver", false},
	DeviceUnavailable:     {"DEVICE_UNAVAILABLE", "the GPU is reserved or barred from computing", false},
	NoDevice:              {"NO_DEVICE", "the driver sees no GPU", false},
	InvalidDevice:         {"INVALID_DEVICE", "there is no GPU of that number", false},
	InvalidImage:          {"INVALID_IMAGE", "the module is malformed", false},
	InvalidContext:        {"INVALID_CONTEXT", "this thread has no CUDA context", false},
	NoBinaryForGPU:        {"NO_BINARY_FOR_GPU", "the module targets another GPU", false},
	ECCUncorrectable:      {"ECC_UNCORRECTABLE", "the GPU's memory is corrupt", true},
	InvalidPTX:            {"INVALID_PTX", "the PTX does not compile", false},
	NVLinkUncorrectable:   {"NVLINK_UNCORRECTABLE", "a link between GPUs failed", true},
	JITCompilerNotFound:   {"JIT_COMPILER_NOT_FOUND", "the driver's PTX compiler is not installed", false},
	UnsupportedPTXVersion: {"UNSUPPORTED_PTX_VERSION", "the PTX is newer than the driver", false},
	JITDisabled:           {"JIT_COMPILATION_DISABLED", "compiling PTX is switched off", false},
	Contained:             {"CONTAINED", "the GPU isolated a hardware fault", true},
	OperatingSystem:       {"OPERATING_SYSTEM", "a system call failed", false},
	InvalidHandle:         {"INVALID_HANDLE", "the handle is not a live one", false},
	NotFound:              {"NOT_FOUND", "nothing has that name", false},
	NotReady:              {"NOT_READY", "the work is still running", false},
	IllegalAddress:        {"ILLEGAL_ADDRESS", "a kernel touched memory that is not mapped", true},
	LaunchOutOfResources:  {"LAUNCH_OUT_OF_RESOURCES", "the block needs too many registers, or the parameters do not fit", false},
	LaunchTimeout:         {"LAUNCH_TIMEOUT", "a kernel ran past the display's time limit", true},
	ContextIsDestroyed:    {"CONTEXT_IS_DESTROYED", "the CUDA context was reset", true},
	Assert:                {"ASSERT", "an assertion failed in a kernel", true},
	HardwareStackError:    {"HARDWARE_STACK_ERROR", "a kernel overran its stack", true},
	IllegalInstruction:    {"ILLEGAL_INSTRUCTION", "a kernel ran an illegal instruction", true},
	MisalignedAddress:     {"MISALIGNED_ADDRESS", "a kernel used a misaligned address", true},
	InvalidAddressSpace:   {"INVALID_ADDRESS_SPACE", "a kernel used an address in the wrong kind of memory", true},
	InvalidPC:             {"INVALID_PC", "a kernel jumped out of its code", true},
	LaunchFailed:          {"LAUNCH_FAILED", "a kernel trapped or faulted", true},
	TensorMemoryLeak:      {"TENSOR_MEMORY_LEAK", "a kernel ended while it held tensor memory", true},
	NotPermitted:          {"NOT_PERMITTED", "the call is not allowed here", false},
	NotSupported:          {"NOT_SUPPORTED", "this GPU or system lacks the feature", false},
	SystemNotReady:        {"SYSTEM_NOT_READY", "a service that the driver needs is not running", false},
	SystemDriverMismatch:  {"SYSTEM_DRIVER_MISMATCH", "the driver's library and kernel module differ in version", false},
	MPSClientTerminated:   {"MPS_CLIENT_TERMINATED", "the multi-process service dropped this process", true},
	ExternalDevice:        {"EXTERNAL_DEVICE", "a device that the GPU waited for failed", true},
	Unknown:               {"UNKNOWN", "the driver gives no reason", false},
}

func (r Result) Error() string {
	d, ok := descriptions[r]
	if !ok {
		return fmt.Sprintf("CUDA error %d", int32(r))
	}
	return fmt.Sprintf("%s (CUDA_ERROR_%s, %d)", d.meaning, d.name, int32(r))
}

// Fatal reports whether r kills the context: its memory is lost and every
// later call fails. The call that returns it is seldom the one that caused it.
func (r Result) Fatal() bool { return descriptions[r].fatal }
