// Package worker runs ready Contexts: on the work-stealing CPU workers of a
// [Pool], or on a [Device]. Programs use it through packages gears and
// cudaworker; its names, but for [Backend] and [Job], may change between releases.
package worker

import (
	"github.com/gogears/gogears/context"
)

// A Device is a worker with a memory of its own.
//
// For each Context submitted it calls Admit on its [context.Runner], stages the
// accesses, launches the kernel, and calls Launched; when the kernel has
// finished, End. It ends Contexts in an order that respects their data.
type Device interface {
	context.Device
	// Start attaches the device to a Graph, before the first spawn.
	Start(g *context.Graph, p context.Place)
	Name() string
	// Count adds what only the device knows.
	Count(*context.Stats)
	// Close is called when all Contexts have ended and all memory is freed, even if
	// the device is a [context.Warmer] that was never opened.
	Close() error
}

// An Opener opens a device for one runtime.
type Opener struct {
	Open func() (Device, error)
	// Optional lets the runtime start without the device if Open returns
	// [context.ErrNoGPU], and leave a [context.Warmer] shut until it is needed.
	Optional bool
}
