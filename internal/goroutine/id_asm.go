//go:build (amd64 || arm64) && !purego

package goroutine

// current returns the address of the runtime's record of the goroutine, which
// never moves. Reading it from a stack trace would take microseconds.
func current() ID
