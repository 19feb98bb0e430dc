package cudaworker

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/worker"
)

type cacheLine [64]byte

// device is one GPU as a worker. Its parts:
//
//   - memory.go and transfer.go are its [context.Memory], for any goroutine;
//   - loop.go is the one thread that launches kernels, in flights (flight.go)
//     on a few streams (stream.go, convoy.go);
//   - window.go gathers Go kernels, which batch.go and fuse.go join into kernels
//     that compose.go compiles;
//   - prepare.go does what would hold that thread up: transfers and compiling;
//   - streaming.go runs element-wise kernels while their data is on the bus, and
//     ring.go those whose data does not fit;
//   - room.go shares the memory out among gears, and evict.go makes more.
type device struct {
	settings   cuda.Settings
	runner     *context.Runner // until the loop has it
	opened     bool
	driver     cuda.Driver
	context    cuda.Context
	properties cuda.Properties
	graph      *context.Graph
	place      context.Place

	memory  memory
	staging staging
	locked  locked
	modules modules
	_       cacheLine
	lost    atomic.Pointer[error] // every spawn reads it
	_       cacheLine
	loop    loop

	launches atomic.Int64
	fused    atomic.Int64
	// streams has all that were created. There are eight, as more would share
	// the driver's hardware queues and wait for each other.
	streams []cuda.Stream
}

// newDevice leaves the driver alone.
func newDevice(settings cuda.Settings) (worker.Device, error) {
	d := &device{settings: settings}
	if d.memory.cap = math.MaxInt; settings.MemoryLimit != nil {
		d.memory.cap = *settings.MemoryLimit
	}
	if d.memory.cap <= 0 {
		return nil, fmt.Errorf("%w: a memory limit of %d bytes; give a positive one", context.ErrInvalid, d.memory.cap)
	}
	return d, nil
}

// Open implements [context.Warmer].
func (d *device) Open() error {
	d.loop.streamer.leastBytes = cmp.Or(d.settings.StreamBytes, streamBytes)
	if err := d.open(d.settings); err != nil {
		return fmt.Errorf("%w: %w", context.ErrNoGPU, err)
	}
	d.opened = true
	d.graph.Log().Info().Str("gpu", d.properties.Name).Int("ordinal", d.settings.Ordinal).Uint64("memory", d.properties.Memory).
		Int("driver", d.properties.DriverVersion).Msg("GPU opened")
	d.loop.start(d.runner)
	return nil
}

// Compile implements [context.Warmer].
func (d *device) Compile(kernel context.Kernel) error {
	k, _ := kernel.(*worker.Kernel)
	if k == nil || k.Entry == nil {
		return nil // there is nothing to compile, or its gears are refused
	}
	return d.use(func() error {
		_, err := d.load(k, false)
		return err
	})
}

// Takes implements [context.Selective].
func (d *device) Takes(kernel context.Kernel) bool {
	k, _ := kernel.(*worker.Kernel)
	if k == nil || k.Code == nil {
		return true
	}
	_, ours := k.Code.(library)
	return ours
}

var nothing = &worker.Kernel{Code: library(func(*Call) error { return nil })}

// Nothing implements [context.Warmer].
func (d *device) Nothing() context.Kernel { return nothing }

func (d *device) open(settings cuda.Settings) (err error) {
	if d.driver, err = settings.Load(); err != nil {
		return err
	}
	if count, err := d.driver.DeviceCount(); err != nil {
		return err
	} else if count == 0 {
		return cuda.NoDevice
	} else if settings.Ordinal < 0 || settings.Ordinal >= count {
		return fmt.Errorf("there is no GPU %d; the driver lists %d, numbered from 0", settings.Ordinal, count)
	}
	if d.properties, err = d.driver.Properties(d.settings.Ordinal); err != nil {
		return err
	}
	if d.context, err = d.driver.RetainContext(d.settings.Ordinal); err != nil {
		return err
	}
	d.loop.init(d, settings)
	if err := d.bound(d.create); err != nil {
		_ = d.destroy() // the first error is the cause
		return err
	}
	return nil
}

func (d *device) create() (err error) {
	streams := []*cuda.Stream{&d.memory.stream, &d.staging.up, &d.staging.down, &d.staging.quick}
	for i := range d.loop.streams {
		streams = append(streams, &d.loop.streams[i].handle)
	}
	for _, s := range streams {
		if *s, err = d.driver.CreateStream(); err != nil {
			return err
		}
		d.streams = append(d.streams, *s)
	}
	d.staging.init()
	if d.memory.pool, err = d.driver.CreatePool(d.settings.Ordinal); err != nil {
		return err
	}
	return d.loop.measure()
}

// Start implements [worker.Device].
func (d *device) Start(g *context.Graph, p context.Place) {
	d.graph, d.place, d.runner = g, p, g.NewRunner()
}

// Name implements [worker.Device].
func (d *device) Name() string { return d.properties.Name }

// Count implements [worker.Device].
func (d *device) Count(stats *context.Stats) {
	stats.Launches += d.launches.Load()
	stats.Fused += d.fused.Load()
	stats.DeviceBytes += d.memory.used.Load()
}

// Close implements [worker.Device].
func (d *device) Close() error {
	if !d.opened {
		return nil
	}
	d.loop.stop()
	lost := d.Err()
	if err := d.destroy(); lost == nil && err != nil {
		return fmt.Errorf("closing the GPU: %w", err)
	}
	return lost
}

// destroy gives back all that can be, whatever fails.
func (d *device) destroy() error {
	err := d.tidy(func() error {
		errs := []error{d.quiesce(), d.loop.destroy(), d.dropSpare()}
		for _, s := range d.streams {
			errs = append(errs, d.driver.SyncStream(s), d.driver.DestroyStream(s))
		}
		errs = append(errs, d.staging.destroy(d.driver), d.modules.unload(d.driver))
		if d.memory.pool != 0 {
			errs = append(errs, d.driver.DestroyPool(d.memory.pool))
		}
		return errors.Join(errs...)
	})
	return errors.Join(err, d.driver.ReleaseContext(d.settings.Ordinal))
}

// bound calls f with the CUDA context current. The context belongs to a thread,
// so the goroutine stays on its own for that long.
func (d *device) bound(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.driver.PushContext(d.context); err != nil {
		return err
	}
	err := f()
	// Failing to pop leaves only a spare entry on this thread's stack.
	_ = d.driver.PopContext()
	return err
}

// tidy is bound for work that nobody could ask for again, such as giving memory back. So a
// context that cannot be made current is tried more than once.
func (d *device) tidy(f func() error) (err error) {
	called := false
	for try := 0; try < 3 && !called; try++ {
		err = d.bound(func() error {
			called = true
			return f()
		})
	}
	return err
}

// use is bound for a device that may be lost, with the error classified.
func (d *device) use(f func() error) error {
	if err := d.Err(); err != nil {
		return err
	}
	return d.classify(d.bound(f))
}

// classify turns a driver's error into one of ours.
func (d *device) classify(err error) error {
	if err == nil {
		return nil
	}
	switch result, _ := errors.AsType[cuda.Result](err); {
	case errors.Is(err, context.ErrDeviceLost):
		return err
	case result.Fatal():
		return d.lose(err)
	case result == cuda.OutOfMemory && !errors.Is(err, context.ErrOutOfMemory):
		return fmt.Errorf("%w: %w", context.ErrOutOfMemory, err)
	}
	return err
}

// lose gives the device up, and returns the error that says so. That is the
// answer to a fault, and to any failure that leaves unknown what a stream has
// done. A nil cause is no failure.
func (d *device) lose(cause error) error {
	if cause == nil {
		return nil
	}
	err := fmt.Errorf("%w: %w", context.ErrDeviceLost, cause)
	if d.lost.CompareAndSwap(nil, &err) {
		d.graph.Log().Error().Err(cause).Str("gpu", d.Name()).Msg("GPU lost")
		d.loop.signal()
	}
	return d.Err()
}

// quiesce waits for every stream. A device that was given up may in fact be alive,
// and still be using memory. Waiting is harmless, so it is tried more than once.
func (d *device) quiesce() (err error) {
	for range 3 {
		err = nil
		for _, s := range d.streams {
			err = cmp.Or(d.driver.SyncStream(s), err)
		}
		if err == nil {
			break
		}
	}
	return err
}

// Err implements [context.Memory].
func (d *device) Err() error {
	if err := d.lost.Load(); err != nil {
		return *err
	}
	return nil
}
