package bitonic

// tileBits is the number of index bits in a tile of 32 KiB. That fits in the
// shared memory of every card, and four times on a recent one, so that some
// blocks compute while others wait for memory.
func tileBits[K integer]() int {
	if narrow[K]() {
		return 13
	}
	return 12
}

func threads[K integer]() int { return 1 << (tileBits[K]() - handBits) }

// A window is the handBits adjacent bits of the tile index in which a thread's
// keys differ, named by the lowest of them. Three windows cover a tile. In the
// upper two, neighbouring threads hold neighbouring keys, so these can be read
// from and written to the array.
const (
	bottom = 0
	middle = 4
)

func top[K integer]() int { return tileBits[K]() - handBits }

// firstKey is the tile index of the first key that thread t holds in a window.
func firstKey(t, window int) int {
	return t&(1<<window-1) | t>>window<<(window+handBits)
}

// A tile is a block's shared memory, through which its threads trade keys.
type tile[K integer] [1<<13 + 1<<13/32]K

// pad skips a word after every 32, which spreads each window over all banks.
func pad(i int) int { return i + i>>5 }

func (s *tile[K]) get(h *hand[K], t, window int) {
	first := pad(firstKey(t, window))
	for i := range handSize {
		h[i] = s[first+pad(i<<window)]
	}
}

func (s *tile[K]) put(h *hand[K], t, window int) {
	first := pad(firstKey(t, window))
	for i := range handSize {
		s[first+pad(i<<window)] = h[i]
	}
}

// folded gives the place of key i in the top window of thread t, when the upper
// half of each hand comes from the opposite thread. Each key is then in the
// same hand as its mirror image in the tile.
func (s *tile[K]) folded(t, i int) *K {
	if i >= handSize/2 {
		t = threads[K]() - 1 - t
	}
	return &s[pad(t)+pad(i<<top[K]())]
}
