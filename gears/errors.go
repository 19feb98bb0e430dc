package gears

import meta "github.com/gogears/gogears/context"

// Error is the failure of one gear. Find it with [errors.As]. Its fields are
// Gear, the gear's name; Cause, which it unwraps to; and Stack, the trace of a
// panic or a misuse. A gear that is skipped passes on the Error that it met.
type Error = meta.Error

// The kinds of error that the runtime reports. Test for them with [errors.Is].
var (
	// ErrPanic is a body's panic or call of runtime.Goexit.
	ErrPanic = meta.ErrPanic
	// ErrUndeclared is a body's use of a data gear that is not among its
	// arguments, or a write to an input.
	ErrUndeclared = meta.ErrUndeclared
	// ErrWaitInGear is a blocking call, such as Get or Close, made by a body.
	ErrWaitInGear = meta.ErrWaitInGear
	// ErrDeadlock is a wait for a value that nothing can produce any more.
	ErrDeadlock = meta.ErrDeadlock
	// ErrClosed is the use of a closed runtime or scope, or of its data.
	ErrClosed = meta.ErrClosed
	// ErrReleased is the use of a data gear after Take or Release.
	ErrReleased = meta.ErrReleased
	// ErrForeign is the use of a data gear that belongs to another runtime, or
	// to a scope that does not enclose the gear's.
	ErrForeign = meta.ErrForeign
	// ErrExtent is a shape, iterator or range that is negative, overflows or
	// does not fit its data.
	ErrExtent = meta.ErrExtent
	// ErrOverlap is two data gears over the same memory, or arguments that overlap
	// where one is written.
	ErrOverlap = meta.ErrOverlap
	// ErrInvalid is any other misuse; its message says which.
	ErrInvalid = meta.ErrInvalid

	// ErrNoGPU is a demand for a GPU where there is none. Its message says what
	// is missing.
	ErrNoGPU = meta.ErrNoGPU
	// ErrPointers is a data gear that holds Go pointers, given to a GPU gear.
	ErrPointers = meta.ErrPointers
	// ErrArguments is arguments or a block shape that the kernel cannot take.
	ErrArguments = meta.ErrArguments
	// ErrCompile is PTX that does not parse or compile. Its message carries the
	// driver's log.
	ErrCompile = meta.ErrCompile
	// ErrOutOfMemory is a data gear that does not fit where it is needed.
	ErrOutOfMemory = meta.ErrOutOfMemory
	// ErrDeviceLost is a kernel fault, or another one that leaves the GPU
	// unusable until the process ends.
	ErrDeviceLost = meta.ErrDeviceLost
)
