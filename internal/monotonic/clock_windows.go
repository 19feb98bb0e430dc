package monotonic

import (
	"syscall"
	"time"
	"unsafe"
)

// Package time moves on once in 0.5 to 16 ms on Windows, so a worker that spun by it for a
// microsecond would be deaf for that long.
var (
	kernel32  = syscall.NewLazyDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
	epoch     = query(counter)
)

func query(function uintptr) (n int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&n))) // neither function can fail
	return n
}

// Now is the time since the program started.
func Now() time.Duration {
	ticks := query(counter) - epoch
	return time.Duration(ticks/frequency)*time.Second + time.Duration(ticks%frequency)*time.Second/time.Duration(frequency)
}
