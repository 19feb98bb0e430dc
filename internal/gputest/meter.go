package gputest

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gogears/gogears/internal/cuda"
)

// A Meter watches the allocations that a worker asks of a driver, real or
// simulated, and refuses some.
type Meter struct {
	cuda.Driver
	// Refuse has the numbers, from 1, of the allocations that fail as on a full GPU.
	Refuse []int

	mu         sync.Mutex
	calls      int
	sizes      map[cuda.Pointer]uint64
	held, peak uint64
}

// failureWords is the size of the worker's own allocations, which no limit covers.
const failureWords = 16 << 10

// Option puts the meter in front of the driver that earlier options have chosen.
func (m *Meter) Option() func(*cuda.Settings) {
	m.sizes = map[cuda.Pointer]uint64{}
	return func(s *cuda.Settings) {
		load := s.Load
		s.Load = func() (_ cuda.Driver, err error) {
			m.Driver, err = load()
			return m, err
		}
	}
}

// Alloc implements [cuda.Driver].
func (m *Meter) Alloc(pool cuda.Pool, bytes uint64, s cuda.Stream) (cuda.Pointer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls++; slices.Contains(m.Refuse, m.calls) {
		return 0, cuda.OutOfMemory
	}
	p, err := m.Driver.Alloc(pool, bytes, s)
	if err == nil && bytes != failureWords {
		m.sizes[p], m.held = bytes, m.held+bytes
		m.peak = max(m.peak, m.held)
	}
	return p, err
}

// Free implements [cuda.Driver].
func (m *Meter) Free(p cuda.Pointer, s cuda.Stream) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held -= m.sizes[p]
	delete(m.sizes, p)
	return m.Driver.Free(p, s)
}

// Within returns an error if more than limit bytes have been allocated at once.
func (m *Meter) Within(limit int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.peak > uint64(limit) {
		return fmt.Errorf("%d bytes of the GPU were held at once, under a limit of %d", m.peak, limit)
	}
	return nil
}
