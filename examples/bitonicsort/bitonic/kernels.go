package bitonic

import "github.com/gogears/gogears/gears"

// In each kernel, block b works on tile number first + stride*b.X.

// sortTiles runs the stages that fit in a tile. Each run that should descend is
// kept complemented, so that every step can sort upward.
//
//gears:kernel K=int32,int64 form=0,1,2
//gears:resident 4
//gears:portable form=0
func sortTiles[K integer](b gears.Block, keys []K, first, stride, form int) {
	var memory cells[K]
	shared := newTile(&memory, form)
	size, top := shared.bits, shared.top()
	p := locate(shared.shape, keys, first+stride*b.X, size, size, false)
	for t := range b.Threads(shared.threads()) {
		var h hand[K]
		p.load(&h, t, top)
		h.invert(t)
		h.sort()
		h.invert(t ^ t>>1)
		shared.put(&h, t, bottom)
	}
	//gears:nounroll
	for stage := handBits + 1; stage <= size; stage++ {
		left := stage
		if stage > middle+handBits {
			shared.steps(b, top, top, stage)
			left = top
		}
		shared.steps(b, middle, handBits, left)
		for t := range b.Threads(shared.threads()) {
			var h hand[K]
			shared.get(&h, t, bottom)
			h.steps(bottom, 0, handBits)
			run := t >> (stage - handBits)
			h.invert(run ^ run>>1)
			shared.put(&h, t, bottom)
		}
	}
	for t := range b.Threads(shared.threads()) {
		var h hand[K]
		shared.get(&h, t, top)
		p.store(&h, t, top)
	}
}

// descend runs steps from the middle of a stage, down to array bit shift.
//
//gears:kernel K=int32,int64 form=0,1
//gears:resident 4
//gears:portable form=0
func descend[K integer](b gears.Block, keys []K, first, stride, shift, form int) {
	var memory cells[K]
	shared := newTile(&memory, form)
	p := locate(shared.shape, keys, first+stride*b.X, shared.runBits, shift, false)
	shared.enter(b, &p, shared.top(), shared.top(), shared.bits)
	shared.leave(b, &p, shared.runBits)
}

// turn ends a stage with its last low steps. With the tile's other bits, if it
// has any, it starts the next stage and takes it down to array bit shift.
//
//gears:kernel K=int32,int64 form=0,1
//gears:resident 4
//gears:portable form=0
func turn[K integer](b gears.Block, keys []K, first, stride, low, shift, form int) {
	var memory cells[K]
	shared := newTile(&memory, form)
	size, top := shared.bits, shared.top()
	low = shared.bounded(low)
	p := locate(shared.shape, keys, first+stride*b.X, low, shift, true)
	if low > top {
		shared.enter(b, &p, top, top, low)
		shared.steps(b, middle, handBits, top)
	} else {
		shared.enter(b, &p, middle, handBits, low)
	}
	shared.steps(b, bottom, 0, handBits)
	if low < size {
		for t := range b.Threads(shared.threads()) {
			var h hand[K]
			for i := range handSize {
				h[i] = *shared.folded(t, i)
			}
			h.flip(handBits - 1)
			h.steps(top, low, size-1)
			for i := range handSize {
				*shared.folded(t, i) = h[i]
			}
		}
	}
	shared.leave(b, &p, low)
}

// enter fills the tile from the array, running steps on the way.
func (s tile[K]) enter(b gears.Block, p *place[K], window, from, to int) {
	for t := range b.Threads(s.threads()) {
		var h hand[K]
		p.load(&h, t, window)
		h.steps(window, from, to)
		s.put(&h, t, window)
	}
}

// steps runs steps on the keys in the tile.
func (s tile[K]) steps(b gears.Block, window, from, to int) {
	for t := range b.Threads(s.threads()) {
		var h hand[K]
		s.get(&h, t, window)
		h.steps(window, from, to)
		s.put(&h, t, window)
	}
}

// leave empties the tile into the array, running the steps from below the top
// window down to bit from on the way.
func (s tile[K]) leave(b gears.Block, p *place[K], from int) {
	for t := range b.Threads(s.threads()) {
		var h hand[K]
		s.get(&h, t, middle)
		h.steps(middle, from, s.top())
		p.store(&h, t, middle)
	}
}
