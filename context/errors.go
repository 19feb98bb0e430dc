package context

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// The kinds of error. Package gears re-exports and documents them.
var (
	ErrUndeclared  = errors.New("undeclared access")
	ErrClosed      = errors.New("use after Close")
	ErrReleased    = errors.New("use after release")
	ErrForeign     = errors.New("foreign data gear")
	ErrExtent      = errors.New("bad extent")
	ErrOverlap     = errors.New("two data gears over the same memory")
	ErrPointers    = errors.New("Go pointers cannot go to a GPU")
	ErrDeadlock    = errors.New("deadlock")
	ErrWaitInGear  = errors.New("blocking wait inside a gear")
	ErrInvalid     = errors.New("invalid use")
	ErrArguments   = errors.New("arguments do not fit the kernel")
	ErrCompile     = errors.New("kernel does not compile")
	ErrNoGPU       = errors.New("no GPU")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("GPU lost")
	ErrPanic       = errors.New("panic")
)

// Error is the failure of one gear.
type Error struct {
	Gear  string // the gear's name
	Cause error  // what it returned, or what stopped it
	Stack []byte // where it panicked, exited or misused the runtime; else nil
}

func (e *Error) Error() string { return fmt.Sprintf("gear %q: %v", e.Gear, e.Cause) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// A Failure is why a data gear has no value. Every output of a failed gear,
// and of the gears skipped because of it, shares one Failure.
type Failure struct {
	err error
	// final marks a data gear that no write can revive: it was released, or
	// never validly made.
	final bool
	// cutFrom is set for a view that does not fit: the array or view that it was asked of.
	cutFrom *Meta
	// told is set once a wait has returned err, so that Close need not.
	told atomic.Bool
}

var (
	// unwritten is the state of an empty data gear. Any writer clears it.
	unwritten = &Failure{}
	released  = &Failure{err: ErrReleased, final: true}
)

func panicCause(value any) error {
	switch v := value.(type) {
	case nil:
		return fmt.Errorf("%w: the body called runtime.Goexit", ErrPanic)
	case error:
		return fmt.Errorf("%w: %w", ErrPanic, v)
	default:
		return fmt.Errorf("%w: %v", ErrPanic, v)
	}
}
