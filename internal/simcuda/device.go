// Package simcuda is a simulated GPU behind the driver's interface, so that
// tests run the real CUDA worker on any machine.
//
// Each stream runs on its own goroutine, with random delays. A kernel is a Go
// function if the Config has one for it, and is otherwise interpreted, which works
// for all that gearsc writes. What the real driver would punish only now and then,
// such as two unordered streams sharing a buffer, is a violation here every time:
// see [Device.Check].
package simcuda

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/gogears/gogears/internal/cuda"
)

// Config describes a simulated device. The zero value is a working one.
type Config struct {
	Seed    uint64            // of the streams' delays
	Memory  uint64            // bytes of device memory; 0 means 1 GiB
	Kernels map[string]Kernel // by entry name
	NoGPU   bool              // the driver loads and finds no GPU
	// OnCall, if set, is called before each call of the driver, on the caller's goroutine.
	OnCall func(method string)
}

// A Device implements [cuda.Driver]. Any goroutine may call it.
type Device struct {
	config Config

	mu       sync.Mutex
	progress sync.Cond // an operation ended, a stream stopped, or the context died
	random   *rand.Rand

	started  bool        // DeviceCount was called
	retained int         // references to the context
	current  map[int]int // by thread, how often the context is pushed
	fault    cuda.Result // not zero once the context is dead

	lastHandle uintptr
	streams    map[cuda.Stream]*stream
	events     map[cuda.Event]*event
	chains     map[*cuda.Chain][]cuda.Launch
	pools      map[cuda.Pool]bool
	modules    map[cuda.Module]*module
	functions  map[cuda.Function]*function
	memory     addressSpace

	hostClock clock // the work that the host has seen end
	running   int   // goroutines of streams
	paused    int

	calls      map[string]int
	sources    []string
	failures   []failure
	violations []error
}

var _ cuda.Driver = (*Device)(nil)

// New returns an idle device. It needs no closing.
func New(config Config) *Device {
	if config.Memory == 0 {
		config.Memory = 1 << 30
	}
	d := &Device{
		config:    config,
		random:    rand.New(rand.NewPCG(config.Seed, 0)),
		current:   map[int]int{},
		streams:   map[cuda.Stream]*stream{},
		chains:    map[*cuda.Chain][]cuda.Launch{},
		events:    map[cuda.Event]*event{},
		pools:     map[cuda.Pool]bool{},
		modules:   map[cuda.Module]*module{},
		functions: map[cuda.Function]*function{},
		calls:     map[string]int{},
	}
	d.progress.L = &d.mu
	return d
}

// Option makes a CUDA worker use this device.
func (d *Device) Option() func(*cuda.Settings) {
	return func(s *cuda.Settings) {
		s.Load = func() (cuda.Driver, error) { return d, nil }
	}
}

// Resources counts what has been made and not yet freed.
type Resources struct {
	DeviceBytes, HostBytes                            uint64
	Streams, Events, Pools, Modules, Chains, Contexts int
}

// Live is zero when nothing has leaked. A dead context frees nothing until its
// last release, which frees all that it held.
func (d *Device) Live() Resources {
	d.mu.Lock()
	defer d.mu.Unlock()
	return Resources{
		DeviceBytes: d.memory.deviceBytes, HostBytes: d.memory.hostBytes,
		Streams: len(d.streams), Events: len(d.events), Pools: len(d.pools), Modules: len(d.modules), Chains: len(d.chains), Contexts: d.retained,
	}
}

// Peak is the most device memory that has been allocated at once.
func (d *Device) Peak() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.memory.peakBytes
}

// Calls counts the calls of a method of [cuda.Driver], or of [AnyMethod].
func (d *Device) Calls(method string) int {
	mustExist(method)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[method]
}

// Check waits for the streams to drain, and returns the misuses of the driver so far.
func (d *Device) Check() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.running > 0 {
		d.progress.Wait()
	}
	return errors.Join(d.violations...)
}

// Audit is Check for a device whose users have all closed, so that nothing may be left.
func (d *Device) Audit() error {
	err := d.Check()
	if live := d.Live(); live != (Resources{}) {
		return errors.Join(err, fmt.Errorf("left on the device: %+v", live))
	}
	return err
}

// violate records a misuse, and returns the result that the driver gives for it.
func (d *Device) violate(r cuda.Result, format string, args ...any) error {
	const kept = 20
	err := fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), r)
	if len(d.violations) < kept {
		d.violations = append(d.violations, err)
	}
	return err
}

// handle never repeats, so a stale handle is always caught.
func (d *Device) handle() uintptr {
	d.lastHandle++
	return 0x1000 + d.lastHandle
}

func find[H ~uintptr, V any](d *Device, live map[H]V, handle H) (V, error) {
	v, ok := live[handle]
	if !ok {
		return v, d.violate(cuda.InvalidHandle, "%T %#x is destroyed or was never made", handle, uintptr(handle))
	}
	return v, nil
}

func destroy[H ~uintptr, V any](d *Device, live map[H]V, handle H) error {
	_, err := find(d, live, handle)
	delete(live, handle)
	return err
}
