// Package goroutine tells goroutines apart. A wait has to know whether its caller
// is a worker, and is given nothing that says so.
package goroutine

// An ID differs between goroutines that are alive at the same time. It may be
// reused once its goroutine has ended.
type ID uintptr

// Current identifies the calling goroutine.
func Current() ID { return current() }
