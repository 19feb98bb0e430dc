package gears

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/worker"
)

// A Runtime is a set of workers, and the root [Scope]. A process may have
// several.
type Runtime struct {
	*Scope
	graph    *meta.Graph
	cpus     *worker.Pool
	device   worker.Device // nil without a GPU
	stopping sync.Once
}

// An Option sets up a Runtime.
type Option func(*settings)

type settings struct {
	ctx       context.Context
	cpus      int
	log       zerolog.Logger
	device    *worker.Opener
	preferred Device
}

// WithCPUs sets the number of CPU workers. The default, which 0 also gives, is
// GOMAXPROCS.
func WithCPUs(n int) Option { return func(s *settings) { s.cpus = n } }

// WithLogger sends structured logs to the logger. By default there are none.
func WithLogger(log zerolog.Logger) Option { return func(s *settings) { s.log = log } }

// WithContext gives the root scope a context, which cancels every scope.
func WithContext(ctx context.Context) Option { return func(s *settings) { s.ctx = ctx } }

// WithPreferred sends every gear that is not pinned to one kind of worker, if the
// gear has a body for it and the runtime has one that works.
func WithPreferred(d Device) Option { return func(s *settings) { s.preferred = d } }

// WithDevice adds a device's worker. It is for packages that implement one;
// programs use the options of package cudaworker.
func WithDevice(opener worker.Opener) Option { return func(s *settings) { s.device = &opener } }

// New starts a runtime. It uses no CPU time while it has no work.
func New(options ...Option) (*Runtime, error) {
	s := settings{ctx: context.Background(), log: zerolog.Nop()}
	for _, set := range options {
		set(&s)
	}
	if s.cpus < 0 || s.cpus > worker.MaxCPUs {
		return nil, fmt.Errorf("%w: %d CPU workers; ask for 1 to %d", ErrInvalid, s.cpus, worker.MaxCPUs)
	}
	if s.cpus == 0 {
		s.cpus = min(runtime.GOMAXPROCS(0), worker.MaxCPUs)
	}
	device, lack := s.openDevice()
	if lack != nil && s.device != nil && (!s.device.Optional || !errors.Is(lack, ErrNoGPU)) {
		return nil, lack
	}
	g := meta.NewGraph(s.ctx, s.log)
	g.Prefer(meta.Pin(s.preferred))
	rt := &Runtime{Scope: (*Scope)(g.Root()), graph: g, cpus: worker.NewPool(g, s.cpus), device: device}
	if device != nil {
		device.Start(g, g.AddDevice(device))
	} else {
		g.LackDevice(lack)
	}
	name, _ := rt.GPU()
	s.log.Info().Int("cpus", s.cpus).Str("gpu", name).AnErr("no_gpu", lack).Msg("runtime started")
	return rt, nil
}

func (s *settings) openDevice() (worker.Device, error) {
	if s.device == nil {
		return nil, fmt.Errorf("%w: the runtime was started without one; pass cudaworker.IfPresent() to gears.New", ErrNoGPU)
	}
	return s.device.Open()
}

// CPUs is the number of CPU workers.
func (rt *Runtime) CPUs() int { return rt.cpus.Size() }

// GPU returns the name of the runtime's GPU. The error is an [ErrNoGPU] if it has
// none, and an [ErrDeviceLost] if a fault has ended it.
func (rt *Runtime) GPU() (name string, err error) {
	if rt.device != nil {
		name = rt.device.Name()
	}
	return name, rt.graph.DeviceErr()
}

// Stats are a runtime's counters since it started.
type Stats struct {
	Gears   int64 // gears whose body or kernel was started
	Failed  int64 // gears that failed of their own accord
	Skipped int64 // gears dropped for a failed input or a cancelled scope
	Fused   int64 // gears that ran in one pass over the data with an earlier one

	Launches int64 // kernel launches

	Uploads, Downloads         int64         // transfers to and from a GPU
	UploadBytes, DownloadBytes int64         // their sizes
	UploadTime, DownloadTime   time.Duration // their summed durations; they may overlap

	DeviceBytes int64 // GPU memory that data gears hold now
	Evictions   int64 // times that a data gear left a GPU to make room
}

// Stats reads the counters. They include all that a finished wait waited for.
func (rt *Runtime) Stats() Stats {
	stats := rt.graph.Stats()
	if rt.device != nil {
		rt.device.Count(&stats)
	}
	return Stats(stats)
}

// Close closes the root scope, as [Scope.Close] does, and stops the workers. It
// also reports a GPU that was lost.
func (rt *Runtime) Close() error {
	if err := rt.graph.MayClose(); err != nil {
		return err
	}
	err := rt.Scope.Close()
	rt.stopping.Do(func() {
		rt.cpus.Close()
		if rt.device != nil {
			err = errors.Join(err, rt.device.Close())
		}
		rt.graph.Log().Info().Interface("stats", rt.Stats()).Msg("runtime closed")
	})
	return err
}
