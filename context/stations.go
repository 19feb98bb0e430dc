package context

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
)

// A Warmer is a [Device] that is slow to start, and to run a kernel for the first
// time. It is left shut until some work needs it or has earned it. Until Open has
// returned nil it is sent no gear, and its memory is not used.
type Warmer interface {
	// Open is called at most once. Its error is an [ErrNoGPU].
	Open() error
	// Compile readies a kernel. It blocks, and any goroutine may call it.
	Compile(Kernel) error
	// Nothing returns a kernel that takes any arguments and does nothing with them.
	Nothing() Kernel
}

// A Selective is a [Device] that runs only some kernels.
type Selective interface{ Takes(Kernel) bool }

// MaxDevices is how many devices a Graph can have.
const MaxDevices = 15

// places is a set of places.
type places uint16

func only(p Place) places         { return 1 << p }
func (s places) has(p Place) bool { return s&only(p) != 0 }
func (s places) first() Place     { return Place(bits.TrailingZeros16(uint16(s))) }

// A station is a device, open or not.
type station struct {
	Device
	place   Place
	log     *zerolog.Logger
	opening sync.Once
	state   atomic.Uint32
	failure error // of opening; set before state
}

const (
	stationShut uint32 = iota
	stationOpen
	stationFailed
)

// AddDevice attaches a device, and returns the place of its memory.
func (g *Graph) AddDevice(d Device) Place {
	st := &station{Device: d, place: Place(len(g.memories)), log: &g.log}
	if _, lazy := d.(Warmer); !lazy {
		st.opening.Do(func() { st.state.Store(stationOpen) })
	}
	g.stations, g.memories = append(g.stations, st), append(g.memories, d)
	return st.place
}

// LackDevice records why there is no device.
func (g *Graph) LackDevice(why error) { g.noDevice = why }

func (g *Graph) station(p Place) *station { return g.stations[p-1] }

// open returns once the device has been opened, by this goroutine or another.
func (st *station) open() error {
	st.opening.Do(func() {
		warmer, _ := st.Device.(Warmer)
		if st.failure = warmer.Open(); st.failure != nil {
			st.log.Info().Err(st.failure).Msg("no GPU")
			st.state.Store(stationFailed)
		} else {
			st.state.Store(stationOpen)
		}
	})
	if st.failure != nil {
		return st.failure
	}
	return st.Err()
}

func (st *station) shut() bool    { return st.state.Load() == stationShut }
func (st *station) working() bool { return st.state.Load() == stationOpen && st.Err() == nil }

func (st *station) takes(k Kernel) bool {
	s, selective := st.Device.(Selective)
	return !selective || s.Takes(k)
}

// Open opens the device at p if need be, and says why it cannot run gears.
func (g *Graph) Open(p Place) error { return g.station(p).open() }

// Opened reports whether the device at p has been opened. It may since be lost.
func (g *Graph) Opened(p Place) bool { return g.station(p).state.Load() == stationOpen }

// DeviceErr opens every device, and is nil if any of them works.
func (g *Graph) DeviceErr() error {
	_, err := g.openFor(nil)
	return err
}

// openFor opens the devices that take k, or all if it is nil. It returns those that
// work, or why none does.
func (g *Graph) openFor(k Kernel) (working places, err error) {
	for _, st := range g.stations {
		if k != nil && !st.takes(k) {
			continue
		}
		if failure := st.open(); failure == nil {
			working |= only(st.place)
		} else {
			err = cmp.Or(err, failure)
		}
	}
	if working != 0 {
		return working, nil
	}
	if len(g.stations) == 0 {
		err = g.noDevice
	} else if err == nil {
		err = fmt.Errorf("%w: none of the runtime's devices runs this kind of kernel", ErrNoGPU)
	}
	return 0, err
}

// candidatesFor returns the devices that take k, and that work or have yet to be tried.
func (g *Graph) candidatesFor(k Kernel) (candidates places) {
	for _, st := range g.stations {
		if (st.shut() || st.working()) && st.takes(k) {
			candidates |= only(st.place)
		}
	}
	return candidates
}

// mayLiveOnDevice reports whether a new array should wait to be given host memory.
// That makes CPU bodies a little slower to reach it, which a small job would notice.
func (g *Graph) mayLiveOnDevice(bytes int) bool {
	return slices.ContainsFunc(g.stations, func(st *station) bool {
		return st.working() && bytes > 4<<10 || st.shut() && bytes > 64<<20
	})
}

// busyDevice returns a device that has unfinished gears, or nil.
func (g *Graph) busyDevice() Device {
	for _, st := range g.stations {
		if st.Busy() {
			return st.Device
		}
	}
	return nil
}

// StopWarming waits for devices that are being opened or are compiling, and sees to it
// that none begins to.
func (g *Graph) StopWarming() {
	p := &g.placer
	p.mu.Lock()
	p.stopped = true
	p.mu.Unlock()
	p.warming.Wait()
	for _, st := range g.stations {
		st.opening.Do(func() {
			st.failure = fmt.Errorf("%w: it was never started: %w", ErrNoGPU, ErrClosed)
			st.state.Store(stationFailed)
		})
	}
}
