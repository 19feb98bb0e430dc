package bitonic

import "math"

// integer is what the network sorts. Other keys are mapped onto these.
type integer interface{ int32 | int64 }

// narrow reports whether K has 32 bits.
func narrow[K integer]() bool { return K(1)<<31 < 0 }

const (
	handBits = 5
	handSize = 1 << handBits
)

// A hand is the keys that one thread holds in registers.
type hand[K integer] [handSize]K

// largest stands in for the keys past the end of the array.
func largest[K integer]() K {
	limit := int64(math.MaxInt64)
	if narrow[K]() {
		limit = math.MaxInt32
	}
	return K(limit)
}

// exchange orders each key whose index has a bit clear with the key whose index
// differs from it by mask.
func (h *hand[K]) exchange(bit, mask int) {
	for i := range handSize {
		if i>>bit&1 == 0 {
			h[i], h[i^mask] = min(h[i], h[i^mask]), max(h[i], h[i^mask])
		}
	}
}

// flip runs the first step of the stage that ends in sorted runs of 2<<bit keys.
func (h *hand[K]) flip(bit int) { h.exchange(bit, 2<<bit-1) }

// steps runs the step for each tile bit in [from, to) that a window holds,
// highest first.
func (h *hand[K]) steps(window, from, to int) {
	for bit := handBits - 1; bit >= 0; bit-- {
		if from <= window+bit && window+bit < to {
			h.exchange(bit, 1<<bit)
		}
	}
}

func (h *hand[K]) sort() {
	for bit := range handBits {
		h.flip(bit)
		h.steps(0, 0, bit)
	}
}

// invert complements the keys if when is odd, which reverses their order.
func (h *hand[K]) invert(when int) {
	for i := range handSize {
		h[i] ^= -K(when & 1)
	}
}
