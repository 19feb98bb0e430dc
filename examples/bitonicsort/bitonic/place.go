package bitonic

import "math/bits"

// A place says where a tile's keys lie in the array. The lowest low bits of a
// tile index are those of the array index, and its other bits move up by gap.
// The tile's number fills the bits between and above.
type place[K integer] struct {
	shape
	keys     []K
	base     int
	low, gap int

	// mirror has the bits that are complemented in the upper half of the tile.
	mirror int
}

func locate[K integer](s shape, keys []K, number, low, shift int, mirrored bool) place[K] {
	// The masks change nothing, but tell the compiler that every shift is in range.
	p := place[K]{shape: s, keys: keys, low: low & 15, gap: (shift - low) & 31}
	between := 1<<p.gap - 1
	p.base = number&between<<p.low | number>>p.gap<<(p.gap+p.bits)
	if mirrored {
		p.mirror = between << p.low
	}
	if !s.gpu { // no sum can then wrap around, so a CPU tests a whole run by its ends
		p.base, p.mirror = p.base&(1<<48-1), p.mirror&(1<<48-1)
	}
	return p
}

// stride is the distance in the array that a bit of the tile index stands for.
func (p *place[K]) stride(bit int) int {
	if bit >= p.low {
		bit += p.gap
	}
	return 1 << bit
}

// walk gives the array index of the first key of thread t in a window. To get
// from key i-1 to key i, add the jump for the lowest set bit of i.
func (p *place[K]) walk(t, window int) (at int, jumps [handBits + 1]int) {
	first, along := p.split(firstKey(t, window))
	at = p.base + first&(1<<p.low-1) + first>>p.low<<(p.low+p.gap)
	below := 0
	for bit := range handBits {
		stride := p.stride(window + bit)
		jumps[bit] = stride - below
		below += stride
	}
	if window == p.top() {
		jumps[handBits-1] += p.base ^ p.mirror - p.base
	} else {
		at ^= p.mirror & -(first >> (p.bits - 1))
	}
	return at + along, jumps
}

func (p *place[K]) load(h *hand[K], t, window int) {
	at, jumps := p.walk(t, window)
	for i := range handSize {
		h[i] = largest[K]()
		if uint(at) < uint(len(p.keys)) {
			h[i] = p.keys[at]
		}
		at += jumps[bits.TrailingZeros(uint(i+1))]
	}
}

func (p *place[K]) store(h *hand[K], t, window int) {
	at, jumps := p.walk(t, window)
	for i := range handSize {
		if uint(at) < uint(len(p.keys)) {
			p.keys[at] = h[i]
		}
		at += jumps[bits.TrailingZeros(uint(i+1))]
	}
}
