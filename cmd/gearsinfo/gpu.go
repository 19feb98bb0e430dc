package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
)

type loader func() (cuda.Driver, error)

// installedDriver returns the way in which any program finds the driver.
func installedDriver() (load loader) {
	cudaworker.IfPresent(func(s *cuda.Settings) { load = s.Load })
	return load
}

// gpus returns how many there are.
func (r *report) gpus(load loader) (count int) {
	driver, err := load()
	if err == nil {
		count, err = driver.DeviceCount()
	}
	if err == nil && count == 0 {
		err = cuda.NoDevice
	}
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		defer r.line("", "CUDA_VISIBLE_DEVICES is %q, and hides all other GPUs", visible)
	}
	if err != nil {
		r.line("GPU", "none: %v", err)
		r.advise(err)
		r.failed = r.failed || !errors.Is(err, cuda.ErrNoDriver) && !errors.Is(err, cuda.NoDevice)
		return 0
	}
	for ordinal := range count {
		label := fmt.Sprint("GPU ", ordinal)
		p, err := driver.Properties(ordinal)
		if err != nil {
			r.line(label, "unknown")
			r.outcome("asking what it is", err)
			continue
		}
		if ordinal == 0 {
			r.line("driver", "for CUDA %d.%d", p.DriverVersion/1000, p.DriverVersion%1000/10)
		}
		r.line(label, "%s, %s, compute capability %d.%d, %d multiprocessors", p.Name, gibibytes(p.Memory), p.Major, p.Minor, p.Multiprocessors)
		err = check(gears.GPU, cudaworker.Required(cudaworker.GPU(ordinal), func(s *cuda.Settings) { s.Load = load }))
		if err != nil && 10*p.Major+p.Minor < oldestCapability {
			err = fmt.Errorf("%w: %w", errOldGPU, err)
		}
		r.outcome("an upload, a kernel and a download", err)
	}
	return count
}

const oldestCapability = 75

var errOldGPU = errors.New("the GPU is too old")
