package gears

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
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
	devices  []worker.Device // by Place less one
	tracing  tracing
	stopping sync.Once
}

// An Option sets up a Runtime.
type Option func(*settings)

type settings struct {
	ctx       context.Context
	cpus      int
	log       zerolog.Logger
	openers   []worker.Opener
	preferred Device

	metaGears  []meta.MetaGear
	traced     bool
	traceFiles []string
}

// WithCPUs sets the number of CPU workers. The default, which 0 also gives, is
// GOMAXPROCS.
func WithCPUs(n int) Option { return func(s *settings) { s.cpus = n } }

// WithContext gives the root scope a context, which cancels every scope.
func WithContext(ctx context.Context) Option { return func(s *settings) { s.ctx = ctx } }

// WithPreferred sends every gear that is not pinned to one kind of worker, if the
// gear has a body for it and the runtime has one that works. By default, which
// [Anywhere] also gives, the runtime chooses for each gear.
func WithPreferred(d Device) Option { return func(s *settings) { s.preferred = d } }

// WithDevice is how package cudaworker adds its worker, and may change between releases.
// A new kind of device uses [WithBackend].
func WithDevice(opener worker.Opener) Option {
	return func(s *settings) { s.openers = append(s.openers, opener) }
}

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
	if len(s.openers) > meta.MaxDevices {
		return nil, fmt.Errorf("%w: %d devices; a runtime takes up to %d", ErrInvalid, len(s.openers), meta.MaxDevices)
	}
	if s.preferred > GPU {
		return nil, fmt.Errorf("%w: %v is preferred; give CPU, GPU or Anywhere", ErrInvalid, s.preferred)
	}
	s.logEvents()
	recorder := s.record()
	g := meta.NewGraph(s.ctx, s.log)
	g.Observe(s.metaGears)
	g.Prefer(meta.Pin(s.preferred))
	rt := &Runtime{Scope: (*Scope)(g.Root()), graph: g, cpus: worker.NewPool(g, s.cpus)}
	rt.tracing.recorder = recorder
	err := rt.addDevices(s.openers, s.preferred == GPU)
	if err == nil {
		err = rt.openTraceFiles(s.traceFiles)
	}
	if err != nil {
		_ = rt.Close() // the first error is the cause
		return nil, err
	}
	s.log.Info().Int("cpus", s.cpus).Int("devices", len(rt.devices)).Msg("runtime started")
	return rt, nil
}

var errNoDevice = fmt.Errorf("%w: the runtime was started without one; pass cudaworker.IfPresent() to gears.New", ErrNoGPU)

// addDevices leaves those that are optional shut, unless gears are sure to need them.
func (rt *Runtime) addDevices(openers []worker.Opener, needed bool) error {
	g := rt.graph
	g.LackDevice(errNoDevice)
	var required []meta.Place
	for _, opener := range openers {
		device, err := opener.Open()
		if err != nil && (!opener.Optional || !errors.Is(err, ErrNoGPU)) {
			return err
		} else if err != nil {
			g.LackDevice(err)
			continue
		}
		place := g.AddDevice(device)
		device.Start(g, place)
		if rt.devices = append(rt.devices, device); !opener.Optional {
			required = append(required, place)
		}
	}
	// Only now, when every worker is attached, may their threads start.
	for _, place := range required {
		if err := g.Open(place); err != nil {
			return err
		}
	}
	if needed {
		g.Warm(nil)
	}
	return nil
}

// CPUs is the number of CPU workers.
func (rt *Runtime) CPUs() int { return rt.cpus.Size() }

// GPU returns the name of the runtime's GPU, or those of several with commas between.
// To find out, it starts any that has not been. The error is nil if one of them works:
// it is an [ErrNoGPU] if there is none, and an [ErrDeviceLost] if a fault has ended it.
func (rt *Runtime) GPU() (name string, err error) {
	err = rt.graph.DeviceErr()
	names := slices.DeleteFunc(rt.deviceNames(), func(name string) bool { return name == "" })
	return strings.Join(names, ", "), err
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
	for _, device := range rt.devices {
		device.Count(&stats)
	}
	return Stats(stats)
}

// Close closes the root scope, as [Scope.Close] does, and stops the workers. It
// also reports a GPU that was lost, a meta gear that panicked, and a trace file that
// could not be written.
func (rt *Runtime) Close() error {
	if err := rt.graph.MayClose(); err != nil {
		return err
	}
	err := rt.Scope.Close()
	rt.stopping.Do(func() {
		rt.cpus.Close()
		rt.graph.StopWarming()
		for _, device := range rt.devices {
			err = errors.Join(err, device.Close())
		}
		if files := rt.tracing.files; files != nil {
			err = errors.Join(err, files.Close())
		}
		if panicked := rt.graph.MetaGearErr(); panicked != nil {
			err = errors.Join(err, panicked)
		}
		rt.graph.Log().Info().Interface("stats", rt.Stats()).Msg("runtime closed")
	})
	return err
}
