package bitonic

// The kernels have an instance for each form of tile that they can use.
const (
	gpuForm = iota
	cpuForm
	// shortForm is for an array that fits in it, which would pay for the whole of a larger tile.
	shortForm
)

// A shape is the sizes that suit the kernels to a device.
type shape struct {
	// bits is the number of index bits in a tile.
	bits int
	// runBits is the least number of them that are the lowest of the array index, so
	// that memory is visited in runs of 1<<runBits keys.
	runBits int
	gpu     bool
}

// shapeOf gives a GPU tiles of 32 KiB. That fits in the shared memory of every card,
// and four times on a recent one, so that some blocks compute while others wait for
// memory. A CPU's first-level cache must hold both a tile and the keys that it came
// from, and its prefetcher needs long runs.
func shapeOf[K integer](form int) shape {
	switch {
	case form == shortForm:
		return shape{bits: 10, runBits: 10 - handBits}
	case form == cpuForm:
		return shape{bits: 12, runBits: 12 - handBits}
	case narrow[K]():
		return shape{bits: 13, runBits: middle, gpu: true}
	}
	return shape{bits: 12, runBits: middle, gpu: true}
}

func (s shape) threads() int { return 1 << (s.bits - handBits) }

// A window is the handBits adjacent bits of the tile index in which a thread's
// keys differ, named by the lowest of them. Three windows cover a tile. In the
// upper two, neighbouring threads hold neighbouring keys, so these can be read
// from and written to the array.
const (
	bottom = 0
	middle = 4
)

func (s shape) top() int { return s.bits - handBits }

// firstKey is the tile index of the first key that thread t holds in a window.
func firstKey(t, window int) int {
	return t&(1<<window-1) | t>>window<<(window+handBits)
}

// split parts a tile index into the start of its run and the way along that. No
// run-time shift then touches the latter, so the compiler sees that neighbouring
// threads have neighbouring keys, and a CPU moves them as one vector.
func (s shape) split(i int) (start, along int) {
	if s.gpu {
		return i, 0
	}
	return i >> s.runBits << s.runBits, i & (1<<s.runBits - 1)
}

// bounded returns the low bits of a pass as they are, but shows the compiler which
// steps they always include.
func (s shape) bounded(low int) int {
	if s.gpu {
		return low
	}
	return max(low&15, s.runBits)
}
