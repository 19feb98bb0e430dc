// Package cudaworker gives a runtime an NVIDIA GPU. It needs only the driver:
// no cgo and no CUDA toolkit.
//
//	rt, err := gears.New(cudaworker.IfPresent())
//
// Each such option adds a worker for one GPU: the first that the driver lists, unless
// [GPU] names another.
package cudaworker

import (
	"github.com/gogears/gogears/cudaworker/internal/libcuda"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/worker"
)

// An Option changes how the GPU is opened.
type Option func(*cuda.Settings)

// MemoryLimit caps the bytes that data gears may hold on the GPU, which is otherwise
// what is free there. Near the limit, data that is not in use moves back to the host.
func MemoryLimit(bytes int) Option { return func(s *cuda.Settings) { s.MemoryLimit = &bytes } }

// GPU chooses a GPU by its number, from 0, in the driver's list. CUDA_VISIBLE_DEVICES
// sets that list.
func GPU(ordinal int) Option { return func(s *cuda.Settings) { s.Ordinal = ordinal } }

// IfPresent uses the GPU if there is one that works. Otherwise gears run on the
// CPU, and [gears.Runtime.GPU] says what is missing. The driver is not started until
// something needs it, or enough work would have gained by it.
func IfPresent(options ...Option) gears.Option { return with(true, options) }

// Required makes [gears.New] fail with [gears.ErrNoGPU] unless there is a GPU.
func Required(options ...Option) gears.Option { return with(false, options) }

func with(optional bool, options []Option) gears.Option {
	settings := cuda.Settings{Load: libcuda.Load}
	for _, set := range options {
		set(&settings)
	}
	return gears.WithDevice(worker.Opener{
		Optional: optional,
		Open:     func() (worker.Device, error) { return newDevice(settings) },
	})
}
