package gears

import "github.com/gogears/gogears/worker"

// WithBackend adds a new kind of device, which start opens. To [Gear.On] and [Stats] it
// counts as a GPU.
func WithBackend[Code any](start func() (worker.Backend[Code], error)) Option {
	return WithDevice(worker.Open(start))
}

// BackendKernel makes a body that only a [worker.Backend] of that type of Code runs. Give it
// to a gear with [Gear.GPU], or make a gear of it with [Kernel.With].
func BackendKernel[Code any](name string, code Code) *Kernel {
	return (*Kernel)(worker.NewKernel(name, code))
}
