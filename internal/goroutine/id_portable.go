//go:build (!amd64 && !arm64) || purego

package goroutine

import (
	"fmt"
	"runtime"
)

// current reads the number in the first line of a stack trace.
func current() (id ID) {
	var trace [40]byte
	if _, err := fmt.Sscanf(string(trace[:runtime.Stack(trace[:], false)]), "goroutine %d", &id); err != nil {
		panic(err)
	}
	return id
}
