package cudaworker

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// memory is the driver's pool, used on a stream that runs no kernels. An
// allocation is awaited there, after which any stream may use it; and nothing is
// freed before the gears that use it have ended. So the pool needs no ordering
// against the other streams, and a freed block can be reused at once.
type memory struct {
	pool   cuda.Pool
	stream cuda.Stream
	used   atomic.Int64
	cap    int          // the user's limit on that
	most   atomic.Int64 // what it could be: the cap, or what the GPU had free when last asked
	spare  atomic.Pointer[spare]
}

// Fits reports whether so much data could be on the GPU at once.
func (d *device) Fits(bytes int) bool { return int64(bytes) <= d.memory.most.Load() }

func (d *device) describeRoom() string {
	if most := d.memory.most.Load(); most < int64(d.memory.cap) {
		return fmt.Sprintf("%d of the GPU's %d bytes are available", most, d.properties.Memory)
	}
	return fmt.Sprintf("the memory limit is %d bytes", d.memory.cap)
}

// Alloc implements [context.Memory]. The loop makes room beforehand, but the cap
// holds whoever calls.
func (d *device) Alloc(bytes int) (address uint64, err error) {
	if err = context.ErrOutOfMemory; d.memory.take(bytes) {
		if p := d.memory.reuse(bytes); p != 0 {
			return uint64(p), nil
		}
		err = d.use(func() error {
			p, err := d.allocate(bytes)
			address = uint64(p)
			return err
		})
		if err != nil {
			d.memory.used.Add(-int64(bytes))
		}
	}
	if outOfMemory(err) {
		return 0, fmt.Errorf("%d bytes do not fit beside the %d in use, as %s: %w", bytes, d.memory.used.Load(), d.describeRoom(), err)
	}
	return address, err
}

func (m *memory) take(bytes int) bool {
	for {
		used := m.used.Load()
		if int64(bytes) > int64(m.cap)-used {
			return false
		}
		if m.used.CompareAndSwap(used, used+int64(bytes)) {
			return true
		}
	}
}

func (d *device) allocate(bytes int) (cuda.Pointer, error) {
	_ = d.dropSpare() // if that fails, the block stays in the pool until Close destroys that
	p, err := d.driver.Alloc(d.memory.pool, uint64(bytes), d.memory.stream)
	if err != nil {
		return 0, err
	}
	if err := d.driver.SyncStream(d.memory.stream); err != nil {
		_ = d.driver.Free(p, d.memory.stream) // the first error is the cause
		return 0, err
	}
	return p, nil
}

// Free implements [context.Memory].
func (d *device) Free(address uint64, bytes int) {
	if d.Err() == nil && d.memory.keep(cuda.Pointer(address), bytes) {
		d.memory.used.Add(-int64(bytes))
		d.loop.freed()
		return
	}
	err := d.tidy(func() error {
		if d.Err() != nil {
			_ = d.quiesce() // on a dead context Free fails too
		}
		return d.driver.Free(cuda.Pointer(address), d.memory.stream)
	})
	d.memory.used.Add(-int64(bytes))
	if d.Err() == nil && d.classify(err) != nil {
		// The block stays in the pool until Close destroys that.
		d.graph.Log().Warn().Err(err).Int("bytes", bytes).Msg("GPU memory was not freed")
	}
	d.loop.freed()
}

// Zero implements [context.Memory].
func (d *device) Zero(address uint64, bytes int) error {
	return d.use(func() error {
		if err := d.driver.Zero(cuda.Pointer(address), uint64(bytes), d.memory.stream); err != nil {
			return err
		}
		return d.lose(d.driver.SyncStream(d.memory.stream))
	})
}

// trim gives the pool's unused memory back to other processes.
func (d *device) trim() {
	_ = d.use(func() error { // if it fails, the memory merely stays in the pool
		return errors.Join(d.dropSpare(), d.driver.SyncStream(d.memory.stream), d.driver.TrimPool(d.memory.pool))
	})
}
