package simcuda

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// Paced is a driver that takes about as long as an H100's, and computes and copies
// nothing. It is for seeing what placement makes of such a card.
type Paced struct {
	*Device

	mu                sync.Mutex
	streams           map[cuda.Stream]time.Time // when each falls idle
	events            map[cuda.Event]time.Time
	chains            map[*cuda.Chain]time.Duration
	up, down, compute time.Time // the same for the bus and the multiprocessors
	address           cuda.Pointer
}

const (
	pacedOpen    = 180 * time.Millisecond
	pacedCompile = 30 * time.Millisecond
	pacedLatency = 8 * time.Microsecond
	pacedKernel  = 2 * time.Microsecond
	// In a nanosecond:
	pacedBytes   = 50
	pacedThreads = 30
)

// NewPaced returns an idle device.
func NewPaced() *Paced {
	return &Paced{
		Device:  New(Config{Memory: 80 << 30}),
		streams: map[cuda.Stream]time.Time{}, events: map[cuda.Event]time.Time{}, chains: map[*cuda.Chain]time.Duration{},
		address: 1 << 40,
	}
}

// Option makes a CUDA worker use this device.
func (p *Paced) Option() func(*cuda.Settings) {
	return func(s *cuda.Settings) { s.Load = func() (cuda.Driver, error) { return p, nil } }
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// occupy queues work that needs both its stream and a part of the card.
func (p *Paced) occupy(s cuda.Stream, part *time.Time, d time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	*part = later(later(time.Now().Add(pacedLatency), p.streams[s]), *part).Add(d)
	p.streams[s] = *part
	return nil
}

func timeOf[H comparable](p *Paced, times map[H]time.Time, handle H) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return times[handle]
}

func spinUntil(t time.Time) error {
	for time.Now().Before(t) {
		runtime.Gosched()
	}
	return nil
}

func kernelTime(launches ...cuda.Launch) (d time.Duration) {
	for _, l := range launches {
		threads := 1
		for axis := range l.Grid {
			threads *= int(l.Grid[axis]) * int(l.Block[axis])
		}
		d += pacedKernel + time.Duration(threads/pacedThreads)
	}
	return d
}

// RetainContext implements [cuda.Driver].
func (p *Paced) RetainContext(device int) (cuda.Context, error) {
	time.Sleep(pacedOpen)
	return p.Device.RetainContext(device)
}

// LoadModule implements [cuda.Driver].
func (p *Paced) LoadModule(source string) (cuda.Module, error) {
	time.Sleep(pacedCompile)
	return p.Device.LoadModule(source)
}

// Alloc implements [cuda.Driver].
func (p *Paced) Alloc(_ cuda.Pool, bytes uint64, _ cuda.Stream) (cuda.Pointer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.address
	p.address += cuda.Pointer(bytes+255) &^ 255
	return at, nil
}

// Free implements [cuda.Driver].
func (p *Paced) Free(cuda.Pointer, cuda.Stream) error { return nil }

// Zero implements [cuda.Driver].
func (p *Paced) Zero(cuda.Pointer, uint64, cuda.Stream) error { return nil }

// Upload implements [cuda.Driver].
func (p *Paced) Upload(_ cuda.Pointer, _ unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	return p.occupy(s, &p.up, time.Duration(bytes/pacedBytes))
}

// Download implements [cuda.Driver].
func (p *Paced) Download(_ unsafe.Pointer, _ cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return p.occupy(s, &p.down, time.Duration(bytes/pacedBytes))
}

// Launch implements [cuda.Driver].
func (p *Paced) Launch(l *cuda.Launch) error { return p.occupy(l.Stream, &p.compute, kernelTime(*l)) }

// CreateChain implements [cuda.Driver].
func (p *Paced) CreateChain(launches []cuda.Launch) (*cuda.Chain, error) {
	c := &cuda.Chain{Nodes: make([]uintptr, len(launches))}
	return c, p.UpdateChain(c, launches)
}

// UpdateChain implements [cuda.Driver].
func (p *Paced) UpdateChain(c *cuda.Chain, launches []cuda.Launch) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chains[c] = kernelTime(launches...)
	return nil
}

// LaunchChain implements [cuda.Driver].
func (p *Paced) LaunchChain(c *cuda.Chain, s cuda.Stream) error {
	p.mu.Lock()
	d := p.chains[c]
	p.mu.Unlock()
	return p.occupy(s, &p.compute, d)
}

// DestroyChain implements [cuda.Driver].
func (p *Paced) DestroyChain(*cuda.Chain) error { return nil }

// Elapsed implements [cuda.Driver].
func (p *Paced) Elapsed(from, to cuda.Event) (time.Duration, error) {
	return timeOf(p, p.events, to).Sub(timeOf(p, p.events, from)), nil
}

// RecordEvent implements [cuda.Driver].
func (p *Paced) RecordEvent(e cuda.Event, s cuda.Stream) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events[e] = later(p.streams[s], time.Now())
	return nil
}

// WaitEvent implements [cuda.Driver].
func (p *Paced) WaitEvent(s cuda.Stream, e cuda.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams[s] = later(p.streams[s], p.events[e])
	return nil
}

// QueryEvent implements [cuda.Driver].
func (p *Paced) QueryEvent(e cuda.Event) (bool, error) {
	return time.Now().After(timeOf(p, p.events, e)), nil
}

// SyncEvent implements [cuda.Driver].
func (p *Paced) SyncEvent(e cuda.Event) error { return spinUntil(timeOf(p, p.events, e)) }

// SyncStream implements [cuda.Driver].
func (p *Paced) SyncStream(s cuda.Stream) error { return spinUntil(timeOf(p, p.streams, s)) }
