package stress

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// A gauge counts what a worker holds of a driver, real or simulated.
type gauge struct {
	cuda.Driver
	pool atomic.Uintptr
	// held counts blocks of memory of all three kinds, events, modules and graphs.
	held atomic.Int64
}

func (g *gauge) option(s *cuda.Settings) {
	load := s.Load
	s.Load = func() (_ cuda.Driver, err error) {
		g.Driver, err = load()
		return g, err
	}
}

func (g *gauge) count(n int64, err error) error {
	if err == nil {
		g.held.Add(n)
	}
	return err
}

func (g *gauge) CreatePool(device int) (cuda.Pool, error) {
	pool, err := g.Driver.CreatePool(device)
	g.pool.Store(uintptr(pool))
	return pool, err
}

func (g *gauge) Alloc(pool cuda.Pool, bytes uint64, s cuda.Stream) (cuda.Pointer, error) {
	p, err := g.Driver.Alloc(pool, bytes, s)
	return p, g.count(1, err)
}

func (g *gauge) AllocHost(bytes uint64) (unsafe.Pointer, error) {
	p, err := g.Driver.AllocHost(bytes)
	return p, g.count(1, err)
}

func (g *gauge) CreateEvent() (cuda.Event, error) {
	e, err := g.Driver.CreateEvent()
	return e, g.count(1, err)
}

func (g *gauge) LoadModule(ptx string) (cuda.Module, error) {
	m, err := g.Driver.LoadModule(ptx)
	return m, g.count(1, err)
}

func (g *gauge) CreateChain(launches []cuda.Launch) (*cuda.Chain, error) {
	chain, err := g.Driver.CreateChain(launches)
	return chain, g.count(1, err)
}

func (g *gauge) LockHost(p unsafe.Pointer, bytes uint64) error {
	return g.count(1, g.Driver.LockHost(p, bytes))
}

func (g *gauge) Free(p cuda.Pointer, s cuda.Stream) error { return g.count(-1, g.Driver.Free(p, s)) }
func (g *gauge) FreeHost(p unsafe.Pointer) error          { return g.count(-1, g.Driver.FreeHost(p)) }
func (g *gauge) UnlockHost(p unsafe.Pointer) error        { return g.count(-1, g.Driver.UnlockHost(p)) }
func (g *gauge) DestroyEvent(e cuda.Event) error          { return g.count(-1, g.Driver.DestroyEvent(e)) }
func (g *gauge) UnloadModule(m cuda.Module) error         { return g.count(-1, g.Driver.UnloadModule(m)) }
func (g *gauge) DestroyChain(c *cuda.Chain) error         { return g.count(-1, g.Driver.DestroyChain(c)) }

// hostMemory returns the bytes of live Go objects, and those that the process has resident if
// the system says.
func hostMemory() (heap, resident int64) {
	runtime.GC() // a sync.Pool keeps things for one more collection
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), new(int64), &resident) // 0 will do
	}
	return int64(stats.HeapAlloc), resident * int64(os.Getpagesize())
}
