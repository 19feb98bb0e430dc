//go:build linux || darwin || freebsd

package worker

import (
	"syscall"
	"unsafe"
)

// profiling reports whether a CPU profile is being taken. Go does not say, but it runs the
// process's profiling timer for as long as one is.
func profiling() bool {
	const profilingTimer = 2 // ITIMER_PROF
	var timer struct{ interval, left syscall.Timeval }
	_, _, errno := syscall.RawSyscall(syscall.SYS_GETITIMER, profilingTimer, uintptr(unsafe.Pointer(&timer)), 0)
	return errno != 0 || timer.interval != syscall.Timeval{}
}
