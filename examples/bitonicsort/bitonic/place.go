package bitonic

import "math/bits"

// A place says where a tile's keys lie in the array. The lowest low bits of a
// tile index are those of the array index, and its other bits move up to shift.
// The tile's number fills the bits between and above.
type place[K integer] struct {
	keys       []K
	base       int
	low, shift int

	// mirror has the bits that are complemented in the upper half of the tile.
	mirror int
}

func locate[K integer](keys []K, number, low, shift int, mirrored bool) place[K] {
	gap := (shift - low) & 31
	between := 1<<gap - 1
	p := place[K]{keys: keys, low: low & 15, shift: shift & 63}
	p.base = number&between<<p.low | number>>gap<<(gap+tileBits[K]())
	if mirrored {
		p.mirror = between << p.low
	}
	return p
}

func (p *place[K]) spread(i int) int { return i&(1<<p.low-1) | i>>p.low<<p.shift }

// walk gives the array index of the first key of thread t in a window. To get
// from key i-1 to key i, add the jump for the lowest set bit of i.
func (p *place[K]) walk(t, window int) (at int, jumps [handBits + 1]int) {
	first := firstKey(t, window)
	at = p.base + p.spread(first)
	for bit := range handBits {
		jumps[bit] = p.spread(1<<bit<<window) - p.spread((1<<bit-1)<<window)
	}
	if window == top[K]() {
		jumps[handBits-1] += p.base ^ p.mirror - p.base
	} else {
		at ^= p.mirror & -(first >> (tileBits[K]() - 1))
	}
	return at, jumps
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
