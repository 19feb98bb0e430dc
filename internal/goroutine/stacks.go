package goroutine

import "runtime"

// Stacks is a dump of all goroutines, the caller first. It stops the world.
func Stacks() string {
	for size := 16 << 10; ; size *= 4 {
		text := make([]byte, size)
		if n := runtime.Stack(text, true); n < size {
			return string(text[:n])
		}
	}
}
