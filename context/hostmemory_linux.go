package context

import (
	"math"
	"syscall"
)

// hostMemory bounds one allocation. Linux refuses a larger one, and the Go
// runtime answers that by ending the process.
func hostMemory() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxUint64
	}
	return uint64(info.Totalram+info.Totalswap) * uint64(info.Unit) //nolint:unconvert // 32 bits on some machines
}
