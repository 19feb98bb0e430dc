package cudaworker

import (
	"math"

	"github.com/gogears/gogears/internal/cuda"
)

// A spare is a small block that has been freed, kept for the next allocation if that
// has its size. A loop with a temporary, such as the array of a reduction, then makes
// no driver call and no wait for it before each launch.
type spare struct {
	address cuda.Pointer
	bytes   int
}

const maxSpare = 128 << 10

// keep reports whether the block has become the spare. Under a cap there is none,
// since it is not counted as used.
func (m *memory) keep(address cuda.Pointer, bytes int) bool {
	return bytes <= maxSpare && m.cap == math.MaxInt && m.spare.Load() == nil && m.spare.CompareAndSwap(nil, &spare{address, bytes})
}

// reuse returns the spare if it has the size, or 0.
func (m *memory) reuse(bytes int) cuda.Pointer {
	if s := m.spare.Load(); s != nil && s.bytes == bytes && m.spare.CompareAndSwap(s, nil) {
		return s.address
	}
	return 0
}

// dropSpare needs the context to be current.
func (d *device) dropSpare() error {
	if s := d.memory.spare.Swap(nil); s != nil {
		return d.driver.Free(s.address, d.memory.stream)
	}
	return nil
}
